#pragma once

#include "sim/motion/motion_model.h"

namespace bough {

// The null model, which any other must beat: the tree holds its mean pose and never moves.
class MeanPose : public MotionModel {
 public:
  MeanPose(const Tree& /*tree*/, const StaticBend& bend) : pose_(bend.pose) {}

  void advance(const MotionInput& /*input*/) override {}
  SegmentPose pose(int segment) const override { return pose_[segment]; }
  // The recording holds the mean pose for every tree.
  std::vector<Parameter> parameters() const override { return {}; }

 private:
  Pose pose_;
};

}  // namespace bough
