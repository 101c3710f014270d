#pragma once

#include "sim/scene/scattering.h"
#include "sim/scene/scene.h"

namespace bough {

// The points of each of the scene's scatters, once its terrain is laid. Trees are made only if a stem map
// needs their sizes.
std::vector<Scattered> scatter_over(Scene& scene);

// Scatters, and plants the scene's forest at those points.
void plant_forest(Scene& scene);

}  // namespace bough
