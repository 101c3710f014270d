#pragma once

#include "sim/fit/algebra.h"
#include "sim/models/parameters.h"

namespace bough {

// What one bank of modal's filters learns from: for each episode, a column for each frame.
struct BankData {
  double dt = 0;  // s
  Eigen::Index lead_in = 0;
  double first_frequency = 1;            // Hz, the tree's
  std::vector<algebra::Floats> winds;    // m/s, three rows for each probe
  std::vector<algebra::Floats> amounts;  // m, a row for each shape, after the lead-in
};

struct FittedBank {
  Parameters parameters;    // this wind's part of each of modal's, but for the mean pose and the reach
  double square_error = 0;  // m^2, the mean sum over the shapes
};

FittedBank fit_bank(const BankData& training);

}  // namespace bough
