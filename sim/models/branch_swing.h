#pragma once

#include "core/lanes.h"
#include "core/portable.h"
#include "sim/dynamics/air_load.h"
#include "sim/models/motion_model.h"

namespace bough {

// One frame of z'' + 2 zeta omega z' + omega^2 z = omega^2 target, for a target that moves evenly through
// the frame. It is the exact solution, so it is stable at any frame rate and for any damping.
//
// With x = (z - target, z' / omega) and A = [0 1; -1 -2 zeta], a frame of phase t = omega dt gives
//   x <- x + D x - (D / (t A)) (change in target, 0),  where D = exp(t A) - 1.
// Since A^2 = -1 - 2 zeta A, any function of A is a + b A. D comes from a series for a small fraction of
// the frame, doubled up by D <- D (D + 2), which has no branches and loses no digits in a short frame.
template <class T>
struct OscillatorStep {
  T lead_lead{}, lead_rate{}, lead_change{};
  T rate_lead{}, rate_rate{}, rate_change{};

  BOUGH_KERNEL static OscillatorStep over(T phase, T zeta) {
    constexpr int doublings = 10;
    constexpr T parts = 1 << doublings;
    // Past this, the series would diverge, and all but the least damped have long settled.
    const T t = clamp(phase, T(1e-9), parts / (4 + 8 * zeta));
    T a = 1;
    T b = 0;
    BOUGH_UNROLL
    for (int order = 5; order > 0; --order) {
      const T scale = t * (1 / (parts * static_cast<T>(order)));
      const T next = scale * (a - 2 * zeta * b);
      a = (order > 1 ? 1 : 0) - scale * b;
      b = next;
    }
    BOUGH_UNROLL
    for (int n = 0; n < doublings; ++n) {
      const T next = a * (a + 2) - b * b;
      b *= 2 * (1 + a - zeta * b);
      a = next;
    }
    return {a, b, (2 * zeta * a - b) / t, -b, a - 2 * zeta * b, -a / t};
  }
};

// The state of such an oscillator, for a number or a vector.
template <class Value>
struct Oscillator {
  Value target{}, lead{}, rate{};  // lead is z - target, and rate is z' / omega

  BOUGH_KERNEL Value position() const { return target + lead; }

  template <class T>
  BOUGH_KERNEL Oscillator following(const Value& next, const OscillatorStep<T>& step) const {
    const Value change = next - target;
    return {next, lead + (step.lead_lead * lead + step.lead_rate * rate + step.lead_change * change),
            rate + (step.rate_lead * lead + step.rate_rate * rate + step.rate_change * change)};
  }
};

// How each branch would swing on its own: at its Dunkerley frequency, damped by its wood and by the air.
class BranchSwing {
 public:
  // The parameters that it reads, and their defaults for a tree.
  static void declare(std::vector<ParameterSpec>& specs);
  static void guess(const ModelContext& context, Parameters& parameters);

  BranchSwing(const ModelContext& context, const Branching& branching, const Parameters& parameters);

  // Works out every branch's step over this frame.
  void advance(const MotionInput& input);

  // Moves an oscillator on that branch through the frame.
  void follow(int branch, const Vec3f& target, Oscillator<Vec3f>& oscillator) const {
    oscillator = frames_ > 1
                     ? oscillator.following(target, steps_[branch / lane_count].get(branch % lane_count))
                     : Oscillator<Vec3f>{target};
  }

 private:
  struct Constants {
    Vec3f axis;
    float angular_frequency = 1;
    DragFactors damping;  // s/m: the damping ratio for each m/s of wind
  };

  std::vector<Lanes<Constants>> constants_;
  std::vector<Lanes<OscillatorStep<float>>> steps_;
  std::vector<int> stations_;  // for every lane
  LeafResponse leaves_;
  float damping_ratio_;
  std::int64_t frames_ = 0;
};

}  // namespace bough
