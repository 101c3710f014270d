#pragma once

#include "sim/step/simulation.h"

namespace bough::test {

// A sapling in leaf for two seconds of a gusty wind, in a box of 32 x 20 x 16 cells.
inline constexpr std::string_view small_experiment = R"(
[run]
duration = 2.0
spin_up = 1.0
[wind]
speed = 5.0
reference_height = 3.0
length_scale = 5.0
[fluid]
cell_size = 0.4
size = [12.8, 8.0, 6.4]
[[tree]]
species = "sapling"
)";

// `settings` are as for --set.
Scene scene_of(std::string_view experiment, const std::vector<std::string>& settings = {});

// Runs it to its end, with a frame at each of the trees' steps after the first, and gives the force of the
// air on all of them in each (N).
std::vector<Vec3> drags_of(Simulation& simulation, const Scene& scene);
Observation every_step_of(const Scene& scene);

// rms |values - reference| / rms |reference|.
double relative_error(const std::vector<Vec3>& values, const std::vector<Vec3>& reference);

}  // namespace bough::test
