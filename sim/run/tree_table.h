#pragma once

#include "sim/scene/scene.h"

namespace bough {

// The scene's repaired trees as Bough's own CSV, in world axes, with every digit.
std::string tree_table(const Scene& scene);

}  // namespace bough
