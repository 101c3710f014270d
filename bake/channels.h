#pragma once

// Makes room for baked data among a mesh's own UV sets and vertex colours.

#include "bake/asset.h"

namespace bough {

// Puts the baked sets after the first, which is the user's, and lists them in the asset. Of the user's
// others, those that a material reads come next.
void set_baked_uvs(Asset& asset, std::vector<std::vector<Uv>> baked, std::vector<std::string>& warnings);
void set_baked_colours(Surface& surface, std::vector<Rgba> baked, std::vector<std::string>& warnings);

// Of its triangles' corners, so that it does not depend on how vertices are shared.
Vec3 mean_colour_of(const Surface& surface);

}  // namespace bough
