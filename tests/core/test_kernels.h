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

  BOUGH_KERNEL int& value(int i, int j, int k) const { return values(i, j, k + 1); }
  BOUGH_KERNEL int operands(int i, int j, int k) const { return value(i, j, k); }
  BOUGH_KERNEL static int next(int own, int below) { return own + below; }
};

struct ReadValue {
  View<float> values;

  BOUGH_KERNEL float operator()(int i, int j, int k) const { return values(i, j, k); }
};

}  // namespace bough::test
