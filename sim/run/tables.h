#pragma once

// Trees, points and motion as tables for other programs.

#include <functional>
#include <span>

#include "sim/record/recording.h"
#include "sim/scene/scattering.h"
#include "sim/scene/scene.h"

namespace bough {

// The scene's repaired trees as Bough's own CSV, in world axes, with every digit.
std::string tree_table(const Scene& scene);

// As CSV, which reads back as a stem map. `scattered` has one for each of the experiment's scatters.
void write_point_table(const std::filesystem::path& file, const Experiment& experiment,
                       std::span<const Scattered> scattered);

// A CSV with a row for each tree, model, `stride`-th frame and tracked tip; or with `top_only`, each tree's
// highest tip. Returns the number of rows.
std::size_t write_trajectories(const std::filesystem::path& file, const Recording& recording,
                               std::size_t stride, bool top_only,
                               const std::function<void(double)>& progress);

}  // namespace bough
