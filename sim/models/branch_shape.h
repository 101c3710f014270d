#pragma once

// What the cheap models need to know of each branch. Every list has one entry for each.

#include <vector>

#include "sim/dynamics/air_load.h"
#include "sim/models/motion_model.h"

namespace bough {

// m: each XVector times its branch's extent, by the context's convention.
std::vector<Vec3> branch_spans(const ModelContext& context, const Branching& branching);

// A branch with all that it carries.
struct BranchBody {
  double angular_frequency = 0;  // rad/s, by Dunkerley's sum over the joints from its pivot to its tip
  Vec3 centre_of_drag;           // m from its pivot
  DragFactors drag_per_mass;     // 1/m, both weighted by the square of the distance from its pivot
};

std::vector<BranchBody> branch_bodies(const ModelContext& context, const Branching& branching);

std::vector<DragFactors> segment_drag_factors(const ModelContext& context);

// A model that moves each point of a branch by itself, as a vertex shader does.
class VertexModel : public MotionModel {
 public:
  void pose(std::span<SegmentPose> pose) final {
    for (std::size_t n = 0; n < skeleton_.size(); ++n) {
      const int branch = branching_.branch_of_segment[n];
      pose[n] = {offset_of(skeleton_[n].start.as<float>(), branch),
                 offset_of(skeleton_[n].end.as<float>(), branch)};
    }
  }

  void ends(std::span<const int> segments, std::span<Vec3f> ends) final {
    for (std::size_t n = 0; n < segments.size(); ++n)
      ends[n] = offset_of(skeleton_[segments[n]].end.as<float>(), branching_.branch_of_segment[segments[n]]);
  }

  void narrow_to(std::span<const int> segments) final {
    is_wanted_.assign(is_wanted_.size(), 0);
    for (const int segment : segments) {
      for (int n = branching_.branch_of_segment[segment]; n >= 0; n = branching_.branches[n].parent)
        is_wanted_[n] = 1;
    }
  }

 protected:
  VertexModel(const Skeleton& skeleton, Branching branching)
      : skeleton_(skeleton), branching_(std::move(branching)), is_wanted_(branching_.branches.size(), 1) {}

  const Branching& branching() const { return branching_; }
  bool is_wanted(std::ptrdiff_t branch) const { return is_wanted_[branch] != 0; }

 private:
  // m, of a point at rest.
  virtual Vec3f offset_of(const Vec3f& point, int branch) const = 0;

  const Skeleton& skeleton_;
  Branching branching_;
  std::vector<std::uint8_t> is_wanted_;
};

}  // namespace bough
