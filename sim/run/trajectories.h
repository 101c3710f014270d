#pragma once

#include <functional>

#include "sim/record/recording.h"

namespace bough {

// A CSV with a row for each tree, model, `stride`-th frame and tracked tip; or with `top_only`, each tree's
// highest tip. Returns the number of rows.
std::size_t write_trajectories(const std::filesystem::path& file, const Recording& recording,
                               std::size_t stride, bool top_only,
                               const std::function<void(double)>& progress);

}  // namespace bough
