#pragma once

#include "core/view.h"

namespace bough {

// The terms of the flow through the first cross-section, in m/s times cell faces.
struct FlowThroughSection {
  View<float> u;

  BOUGH_KERNEL double operator()(int j, int /*unused*/, int k) const { return u(0, j, k); }
};

// Shares what that flow lacks evenly among the faces of every cross-section.
struct MakeUpFlow {
  View<float> u;
  const double* measured;
  double wanted, per_face;

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    u(i, j, k) += static_cast<float>((wanted - *measured) * per_face);
  }
};

}  // namespace bough
