#pragma once

#include "sim/scene/scene.h"

namespace bough {

// Ties the rope of the experiment's [pull], if it has a force, and sets the keys that were left open.
void tie_rope(Scene& scene);

}  // namespace bough
