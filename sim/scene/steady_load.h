#pragma once

#include "sim/config/experiment.h"
#include "sim/dynamics/statics.h"
#include "sim/models/motion_model.h"

namespace bough {

// The mean wind's profile on a tree, with no gusts and no shelter.
StaticLoad steady_load(const WindSection& wind, const Tree& tree, const Placement& copy);

// The bend in that wind, in the model's axes: a stand-in where the true mean is not known. Of several copies,
// it is that of their model standing alone.
StaticBend unsheltered_bend(const WindSection& wind, const Stand& stand, const Stations& stations,
                            std::vector<int> tips);

}  // namespace bough
