#pragma once

// Trees, points and recordings for other programs: as tables, and for ParaView.

#include <functional>
#include <span>

#include "sim/record/recording.h"
#include "sim/scene/scattering.h"
#include "sim/scene/tree_loader.h"
#include "sim/tree/stand.h"

namespace bough {

// Repaired trees as Bough's own CSV, in world axes, with every digit. Each list has an entry for each tree.
std::string tree_table(std::span<const TreeSection> sections, Stands stands,
                       std::span<const TreeOrigin> origins);

// As CSV, which reads back as a stem map. `scattered` has one for each of the experiment's scatters.
void write_point_table(const std::filesystem::path& file, const Experiment& experiment,
                       std::span<const Scattered> scattered);

// A CSV with a row for each tree, model, `stride`-th frame and tracked tip; or with `top_only`, each tree's
// highest tip. Returns the number of rows.
std::size_t write_trajectories(const std::filesystem::path& file, const Recording& recording,
                               std::size_t stride, bool top_only,
                               const std::function<void(double)>& progress);

// A recording as time series in VTKHDF, for ParaView. Each takes every `stride`-th frame or volume, tells
// `progress` the fraction done, and returns how many it wrote.

// One with no poses is written only to show a storm's damage.
bool is_in_vtk(const Recording& recording, const StandGroup& stand);

// Poly data, with a line for each segment. It has those of the recording's stands whose poses it holds.
std::size_t write_vtk_trees(const std::filesystem::path& file, const Recording& recording, Stands stands,
                            std::size_t stride, const std::function<void(double)>& progress);

// Image data, with a point at each cell's middle.
std::size_t write_vtk_wind(const std::filesystem::path& file, const Recording& recording, std::size_t stride,
                           const std::function<void(double)>& progress);

}  // namespace bough
