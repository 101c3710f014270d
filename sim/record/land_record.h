#pragma once

// The terrain and the meadows in a recording.

#include "core/hdf5_file.h"
#include "sim/scene/air.h"
#include "sim/scene/land.h"

namespace bough {

// A large map is cut to what a replay of `wake` would show, which is in the tunnel's axes.
void describe_land(hdf5::File& file, const Landscape& land, const Air& air, const Bounds& wake);

Landscape read_land(const hdf5::File& file, const Experiment& experiment);

}  // namespace bough
