#pragma once

// Which cheap models play in a scene.

#include "sim/scene/scene.h"

namespace bough {

// Reads compare.fit, unless the scene has a fit already, and settles compare.models. Throws an InputError
// for a fit of another tree, or a model that cannot play without one.
void settle_models(Scene& scene);

// An experiment with its trees, weather and models.
Scene make_scene(Experiment experiment);

}  // namespace bough
