#pragma once

#include <optional>

#include "sim/dynamics/pose.h"
#include "sim/tree/tree.h"

namespace bough {

// Over some branches and frames. A branch's rotation is that of the line from its pivot to its tip.
struct BranchScore {
  std::optional<double> axis_angle_deg;          // the median between the model's axis and the reference's
  std::optional<double> dynamic_axis_angle_deg;  // the same, without each branch's mean rotation
  std::optional<double> stretch, peak_stretch;   // the rms and the greatest change of length, over the length
};

// The axis of that rotation, as long as the sine of its angle.
Vec3f rotation_of(const Branch& branch, const Pose& pose);

// Keeps what it is shown, so show it a sample of the frames.
class BranchScorer {
 public:
  // The tree must outlive it.
  explicit BranchScorer(const Tree& tree);

  // Without the reference's pose there are no angles.
  void add_frame(const Pose* reference, const Pose& model);
  BranchScore score(std::optional<int> level = std::nullopt) const;

 private:
  struct Samples {
    const Branch* branch;
    std::vector<Vec3f> reference, model;  // rotations, each with the sine of its angle as its length
    std::vector<float> stretches;
  };

  const Tree& tree_;
  std::vector<Samples> samples_;
};

}  // namespace bough
