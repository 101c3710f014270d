#pragma once

#include "sim/fit/algebra.h"
#include "sim/fit/training.h"

namespace bough {

// Shapes of a tree's motion about its mean, one to a column, by proper orthogonal decomposition. They are
// orthogonal at the tracked tips, where each has an rms displacement of one; so their amounts are in m.
struct SwayShapes {
  algebra::Floats whole;    // as append_pose() orders a pose
  algebra::Floats at_tips;  // the rows of those ends, over the root of their number
  Eigen::VectorXd sizes;    // m, the rms amount of each, falling
};

// Up to `most`: fewer if the motion has no more.
SwayShapes shapes_of(const TrainingData& training, int most);
// Those that best serve all the sets, each counting alike however hard its wind blew.
SwayShapes shared_shapes(std::span<const SwayShapes> sets, int most);

// The tips' displacements from their mean, a column for each frame that counts, scaled as `at_tips` is.
algebra::Floats tip_sway(const TrainingData& training, std::size_t episode);

}  // namespace bough
