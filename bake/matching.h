#pragma once

#include "sim/tree/surface.h"

namespace bough {

// Nothing if two meshes, as their files have them, have the same faces on the same points, so that their
// vertices pair off in order. Otherwise the first difference. All formats but glTF have polygons.
std::optional<std::string> first_difference(const Surface& rest, const Surface& bent, bool has_polygons);

}  // namespace bough
