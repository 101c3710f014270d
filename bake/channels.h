#pragma once

#include <cmath>

#include "bake/asset.h"

namespace bough {

// Each keeps the sign.
inline double to_srgb(double linear) {
  const double size = std::abs(linear);
  return std::copysign(size <= 0.0031308 ? 12.92 * size : 1.055 * std::pow(size, 1 / 2.4) - 0.055, linear);
}

inline double from_srgb(double encoded) {
  const double size = std::abs(encoded);
  return std::copysign(size <= 0.04045 ? size / 12.92 : std::pow((size + 0.055) / 1.055, 2.4), encoded);
}

// Makes room for baked data among a mesh's own UV sets and vertex colours.

// Puts the baked sets after the first, which is the user's, and lists them in the asset. The user's
// others come next.
void set_baked_uvs(Asset& asset, std::vector<std::vector<Uv>> baked, std::vector<std::string>& warnings);
// Puts them before the user's.
void set_baked_colours(Surface& surface, std::vector<Rgba> baked, std::vector<std::string>& warnings);

// Of the corners of its finest level's triangles, so that it does not depend on how vertices are shared.
Vec3 mean_colour_of(const Surface& surface);

}  // namespace bough
