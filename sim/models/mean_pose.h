#pragma once

#include "sim/models/motion_model.h"

namespace bough {

// The null model, which any other must beat: the tree holds the run's own mean pose and never moves.
extern const ModelKind mean_pose_kind;

// A pose is stored as segments x 2 x 3 numbers: for each segment, its start and then its end.
void append_pose(const Pose& pose, std::vector<double>& values);
Pose pose_from(std::span<const double> values);

// The two halves of a StaticBend, gathered a frame at a time.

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
