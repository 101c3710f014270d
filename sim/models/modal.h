#pragma once

#include <array>

#include "core/fast_math.h"
#include "core/lanes.h"
#include "sim/models/motion_model.h"

namespace bough {

// Ours: the mean pose plus a few shapes of the simulated motion. Each frame,
//   loads   = u |u|^(exponent - 1) at each probe, less their means
//   targets = filter_gains loads
//   each filter, a damped oscillator, follows its target
//   amounts = mix (the filters' positions and rates, some products of those, 1) + direct_gains loads
//   pose    = mean + the sum of each amount times its shape.
// A fit holds one such bank of filters for each of its winds, and the nearest are blended.
extern const ModelKind modal_kind;

// A model whose pose is a weighted sum of fixed shapes, which is all that its shader needs to know.
class ShapeModel : public MotionModel {
 public:
  struct Term {
    int shape = 0;
    float amount = 0;
  };

  // In world axes.
  virtual std::vector<Pose> shapes() const = 0;
  // After the last advance(): up to modal::width shapes, and the mean poses of the four nearest winds.
  virtual std::vector<Term> terms() const = 0;
};

namespace modal {

// The filters of a bank, and the most shapes. A fit of fewer has zeros for the rest.
inline constexpr int width = lane_count;

// The terms that are multiplied: the first four positions with each other, for the arcs that tips swing
// through, and the first three with their rates, for damping that grows with the load.
struct Product {
  int first, second;
};
inline constexpr std::array<Product, 19> products = [] {
  std::array<Product, 19> pairs{};
  std::size_t count = 0;
  for (int second = 0; second < 4; ++second) {
    for (int first = 0; first <= second; ++first) pairs[count++] = {first, second};
  }
  for (int n = 0; n < 9; ++n) pairs[count++] = {n / 3, width + n % 3};
  return pairs;
}();
inline constexpr int terms = 2 * width + static_cast<int>(products.size()) + 1;

BOUGH_KERNEL Vec3f load_of(const Vec3f& wind, float exponent) {
  return fast_pow(dot(wind, wind) + 1e-12F, (exponent - 1) / 2) * wind;
}

}  // namespace modal
}  // namespace bough
