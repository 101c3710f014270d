#pragma once

// Small kernels with which to test the launchers.

#include "core/launch.h"
#include "core/view.h"

namespace bough::test {

struct AddOwnIndex {
  View<int> values;

  BOUGH_KERNEL void operator()(int i, int j, int k) const { values(i, j, k) += i + 1000 * (j + 1000 * k); }
};

struct AddToPlaneAbove {
  View<int> values;

  BOUGH_KERNEL void operator()(int i, int j, int k) const { values(i, j, k + 1) += values(i, j, k); }
};

struct ReadValue {
  View<float> values;

  BOUGH_KERNEL float operator()(int i, int j, int k) const { return values(i, j, k); }
};

}  // namespace bough::test
