#pragma once

#include "core/lanes.h"
#include "sim/dynamics/air_load.h"
#include "sim/models/motion_model.h"
#include "sim/models/oscillator.h"

namespace bough {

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
