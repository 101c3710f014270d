#pragma once

#include <span>
#include <vector>

#include "core/vec3.h"

namespace bough {

// Adds the triangles of a face, which may be concave, or not quite flat. It has three or more corners, with a
// vertex for each, and the triangles wind as they do.
void cut_into_triangles(std::span<const Vec3> corners, std::span<const int> vertices,
                        std::vector<Index3>& triangles);

}  // namespace bough
