#pragma once

#include "sim/scene/scene.h"

namespace bough {

// Sets the scene's flow, and the [fluid] keys that were left open. Refuses a box that leaves out a tree or a
// probe.
void fit_box(Scene& scene);

// Refuses a grid that would not fit in the back end's free memory.
void require_memory(const Scene& scene, Backend backend);

}  // namespace bough
