#pragma once

#include "sim/fit/filter_loss.h"

namespace bough {

// The evaluations that each takes.
inline constexpr std::array refinement_rounds{20, 40, 80, 160};

// Each filter's frequency and damping by a coarse search, and its gains by ridge regression on its own shape.
// Every output then has about unit size.
Filters first_filters(const FilterData& data, double first_frequency);

// Moves all the filters together. Each is measured by its shape's size, so that all are about as steep.
void refine(const FilterData& data, int evaluations, Filters& filters);

// How far a fit to half the episodes holds in the other half.
struct Caution {
  std::size_t rounds = 1;  // of refinement, after which it was best
  double explained = 0;    // of the amounts' mean sum of squares
  // For each shape, the factor by which it was best scaled. That is near one for a shape that follows the
  // wind, and near zero for one that only seems to, such as that of a limb that flops from side to side by
  // chance.
  Eigen::VectorXd trust;

  // By enough to be worth going further.
  bool beats(const Caution& other) const {
    return explained > other.explained + 0.01 * (1 - other.explained);
  }
};

Caution cross_validate(const FilterData& data, double first_frequency);

// The mean of x x' over the frames after the lead-in.
algebra::Matrix mean_gram_after(const std::vector<algebra::Floats>& episodes, Eigen::Index lead_in);

}  // namespace bough
