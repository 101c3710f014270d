#pragma once

// A bake's preview.html. It holds all that it shows, since a page on a disk may not read the files beside it.

#include "bake/asset.h"

namespace bough {

inline constexpr const char* preview_page_name = "preview.html";

// Why this build of Bough can make none for a kind of bake, and the mend. Empty if it can.
std::string why_no_preview(std::string_view kind);

// The materials must be as for_gltf() leaves them.
std::string preview_page(const Asset& asset, std::span<const Material> materials);

}  // namespace bough
