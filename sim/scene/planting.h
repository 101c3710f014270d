#pragma once

#include "sim/scene/scene.h"

namespace bough {

// Reads or grows each of the experiment's trees, and stands it in its place with its wood and leaves.
void plant_trees(Scene& scene);

}  // namespace bough
