#pragma once

// The two halves of a StaticBend, gathered a frame at a time.

#include "sim/models/motion_model.h"

namespace bough {

class PoseAverage {
 public:
  explicit PoseAverage(std::size_t segments) : sums_(segments) {}

  void add(const Pose& pose);
  Pose mean() const;

 private:
  struct Sum {
    Vec3 start, end;
  };
  std::vector<Sum> sums_;
  double frames_ = 0;
};

class WindAverage {
 public:
  explicit WindAverage(std::size_t stations) : sums_(stations) {}

  void add(const MotionInput& input);
  StaticBend bend(Pose mean_pose, std::vector<int> tips) const;

 private:
  struct Sum {
    Vec3 velocity;
    double square_speed = 0;
  };
  std::vector<Sum> sums_;
  Vec3 weather_;
  double frames_ = 0;
};

}  // namespace bough
