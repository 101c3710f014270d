#include "sim/models/joint_models.h"

#include <algorithm>

#include "core/cpu.h"
#include "sim/models/branch_swing.h"
#include "sim/models/static_angles.h"

namespace bough {
namespace {

class QuasiStatic : public MotionModel {
 public:
  QuasiStatic(const ModelContext& context, const Parameters& parameters)
      : QuasiStatic(context, parameters, context.options.moment) {}

  void advance(const MotionInput& input) override { statics_.solve(input.wind, angles_); }
  void pose(std::span<SegmentPose> pose) final { std::ranges::copy(kinematics_.pose(angles_), pose.begin()); }
  void ends(std::span<const int> segments, std::span<Vec3f> ends) final {
    const Pose& pose = kinematics_.pose(angles_);
    std::ranges::transform(segments, ends.begin(), [&](int segment) { return pose[segment].end; });
  }

 protected:
  QuasiStatic(const ModelContext& context, const Parameters& parameters, Moment moment)
      : statics_(context, parameters, moment),
        kinematics_(context.tree.linkage),
        angles_(context.tree.linkage.links.size()) {}

  std::span<Vec3f> angles() { return angles_; }

 private:
  StaticAngles statics_;
  Kinematics kinematics_;
  std::vector<Vec3f> angles_;
};

class SpringModel : public QuasiStatic {
 public:
  SpringModel(const ModelContext& context, const Parameters& parameters)
      : SpringModel(context, parameters, find_branches(context.tree.skeleton, every_level)) {}

  void advance(const MotionInput& input) override {
    QuasiStatic::advance(input);
    swing_.advance(input);
    cpu::vectorised([&] {
      for (std::size_t n = 0; n < oscillators_.size(); ++n) {
        swing_.follow(branches_[n], angles()[n], oscillators_[n]);
        angles()[n] = oscillators_[n].position();
      }
    });
  }

  std::size_t state_bytes() const override { return std::span(oscillators_).size_bytes(); }

 private:
  SpringModel(const ModelContext& context, const Parameters& parameters, const Branching& whole)
      : QuasiStatic(context, parameters, Moment::drag),
        swing_(context, whole, parameters),
        oscillators_(angles().size()) {
    for (const Link& link : context.tree.linkage.links)
      branches_.push_back(link.segment >= 0 ? whole.branch_of_segment[link.segment] : branches_[link.parent]);
  }

  BranchSwing swing_;
  std::vector<int> branches_;  // of each link
  std::vector<Oscillator<Vec3f>> oscillators_;
};

std::vector<ParameterSpec> declare_quasi_static(const ModelOptions& options) {
  return StaticAngles::declare(options.moment);
}

std::vector<ParameterSpec> declare_spring(const ModelOptions& /*options*/) {
  std::vector<ParameterSpec> specs = StaticAngles::declare(Moment::drag);
  BranchSwing::declare(specs);
  return specs;
}

void guess_spring(const ModelContext& context, const StaticBend& /*bend*/, Parameters& parameters) {
  BranchSwing::guess(context, parameters);
}

}  // namespace

const ModelKind quasi_static_kind{"quasi_static", make_as<QuasiStatic>, ModelKind::Fitting::frames,
                                  declare_quasi_static};
const ModelKind spring_kind{"spring", make_as<SpringModel>, ModelKind::Fitting::frames, declare_spring,
                            guess_spring};

}  // namespace bough
