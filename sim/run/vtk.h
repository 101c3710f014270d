#pragma once

// A recording as time series in VTKHDF, for ParaView. Each takes every `stride`-th frame or volume, tells
// `progress` the fraction done, and returns how many it wrote.

#include <functional>

#include "sim/record/recording.h"

namespace bough {

// One with no poses is written only to show a storm's damage.
bool is_in_vtk(const Recording& recording, const StandGroup& stand);

// Poly data, with a line for each segment. It has those of the recording's stands whose poses it holds.
std::size_t write_vtk_trees(const std::filesystem::path& file, const Recording& recording, Stands stands,
                            std::size_t stride, const std::function<void(double)>& progress);

// Image data, with a point at each cell's middle.
std::size_t write_vtk_wind(const std::filesystem::path& file, const Recording& recording, std::size_t stride,
                           const std::function<void(double)>& progress);

}  // namespace bough
