#pragma once

#include "sim/scene/scene.h"

namespace bough {

// The start of a message about a grid that is too large.
std::string memory_of_grid(const Scene& scene, const Vec3& cells, double bytes);

// Refuses a grid or a forest that would not fit in the free memory.
void require_memory(const Scene& scene, Backend backend);

}  // namespace bough
