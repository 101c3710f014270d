#pragma once

#include <array>

#include "sim/motion/motion_model.h"

namespace bough {

// The idea at the heart of Pivot Painter. Each branch turns about normalize(cross(XVector, wind)) by its
// level's gain times speed^exponent, ramped from its pivot to its tip. A point takes the offsets of its
// branch and of that branch's ancestors, each worked out from rest, and adds them. There is no state.
class CrossProduct : public MotionModel {
 public:
  using Gains = std::array<double, branch_levels>;  // rad / (m/s)^exponent

  CrossProduct(const Tree& tree, const Gains& gains, double exponent);
  // With the gains that best match the static bend, and the exponent by which that bend grows.
  CrossProduct(const Tree& tree, const StaticBend& bend);

  void advance(const MotionInput& input) override;
  SegmentPose pose(int segment) const override;
  std::vector<Parameter> parameters() const override;

 private:
  struct Turn {
    Vec3f pivot;
    Vec3f ramp;  // XVector over the branch's length
    Vec3f axis;
    float angle = 0;
  };

  Vec3f offset_of(const Vec3f& point, int branch) const;
  std::vector<Vec3> tip_offsets(const Gains& gains, const StaticBend& bend);
  void match(const StaticBend& bend);

  const Tree& tree_;
  Gains gains_;
  double exponent_;
  std::vector<Turn> turns_;
};

}  // namespace bough
