#include <algorithm>

#include "core/cpu.h"
#include "sim/dynamics/air_load.h"
#include "sim/models/branch_shape.h"
#include "sim/models/branch_swing.h"
#include "sim/models/motion_model.h"
#include "sim/tree/link_matrix.h"
#include "sim/tree/linkage.h"

namespace bough {
namespace {

// Each joint's angle if it gave way at once to the wind's moment: angle = N / C, with each child's moment
// passed to its parent. N is taken on the tree at rest, and includes that of the weight that the bend moves.
class StaticAngles {
 public:
  // The parameters that it reads.
  static std::vector<ParameterSpec> declare(Moment moment);

  StaticAngles(const ModelContext& context, const Parameters& parameters, Moment moment);

  // rad, a rotation vector for each link.
  void solve(std::span<const Vec3f> wind, std::span<Vec3f> angles);

 private:
  struct Lever {
    int parent, station;
    Vec3f offset, half_span, axis;
    DragFactors drag;
    Vec3f textbook;  // kg m: its branch's length along that branch, times its own mass
  };
  struct Joint {
    Mat3f compliance, drift;  // see LinkFactors
    float gain;
  };
  // What the segments round a station share.
  struct Air {
    Vec3f wind;
    float leaves = 0;  // m/s: their force over their drag factor and the wind
    float streamlining = 1;
  };
  // Of a link and all beyond it.
  struct Load {
    Vec3f force, moment;
  };

  void read_air(std::span<const Vec3f> wind);
  Load own_load(const Lever& lever) const;
  void pass_loads_down();
  void turn_joints(std::span<Vec3f> angles);

  Moment moment_;
  LeafResponse leaves_;
  float half_streamlining_;
  std::vector<Lever> levers_;
  std::vector<Joint> joints_;
  std::vector<Air> air_;
  // The ground comes first in these.
  std::vector<Load> loads_;
  std::vector<Vec3f> rotations_;
};

// A tree that cannot stand has no static answer with its weight.
LinkFactors static_stiffness(const Tree& tree) {
  if (auto factors = LinkFactors::of(LinkStiffness(tree.linkage, 1, 1))) return std::move(*factors);
  return LinkFactors::of(LinkStiffness(tree.linkage, 1, 0)).value();
}

// clang-format off
std::vector<ParameterSpec> StaticAngles::declare(Moment moment) {
  using enum ParameterSpec::Role;
  // The textbook's acceleration has no natural size.
  const double start = moment == Moment::drag ? 1 : 0;
  return {
    {"gains", "1", std::vector<double>(branch_levels, start), 0, 100, gain,
     "On the angles of each level's joints; 1 is what the physics gives. By default they match the static bend."},
    {"streamlining", "1", {0}, -2, 2, free, "In a strong wind, the load is scaled as the speed to this power."},
  };
}
// clang-format on

StaticAngles::StaticAngles(const ModelContext& context, const Parameters& parameters, Moment moment)
    : moment_(moment),
      leaves_(leaf_response(context.tree.foliage)),
      half_streamlining_(static_cast<float>(parameters.number("streamlining") / 2)),
      air_(context.stations.size()),
      loads_(context.tree.linkage.links.size() + 1),
      rotations_(loads_.size()) {
  const Tree& tree = context.tree;
  const std::span<const double> gains = parameters.list("gains", branch_levels);
  const std::vector<DragFactors> drag = segment_drag_factors(context);
  const Branching whole = find_branches(tree.skeleton, every_level);
  const LinkFactors stiffness = static_stiffness(tree);
  for (const Link& link : tree.linkage.links) {
    const bool massless = link.segment < 0;
    const int segment = massless ? tree.linkage.links[link.parent].segment : link.segment;
    const Branch& branch = whole.branches[whole.branch_of_segment[segment]];
    const auto [compliance, drift] = stiffness.joint(joints_.size());
    joints_.push_back({compliance.as<float>(), drift.as<float>(),
                       static_cast<float>(gains[tree.branching.level_of(segment)])});
    levers_.push_back({link.parent + 1,
                       massless ? 0 : context.stations.nearest(tree.skeleton[segment].middle()),
                       tree.linkage.offset(link).as<float>(), (0.5 * link.span).as<float>(),
                       normalized(link.span).as<float>(), massless ? DragFactors{} : drag[segment],
                       (link.mass * (branch.tip - branch.pivot)).as<float>()});
  }
}

void StaticAngles::read_air(std::span<const Vec3f> wind) {
  constexpr float onset = 2;  // m/s
  const LeafResponse leaves = leaves_;
  const float half_streamlining = half_streamlining_;
  Air* air = air_.data();
#pragma omp simd
  for (std::size_t n = 0; n < wind.size(); ++n) {
    air[n].leaves = drag_on({0, 1}, leaves, {}, wind[n]).resistance;
    air[n].streamlining = fast_pow(1 + dot(wind[n], wind[n]) / square(onset), half_streamlining);
  }
  for (std::size_t n = 0; n < wind.size(); ++n) air[n].wind = wind[n];
}

// The textbook's is N = L (M A), where A is the wind over one second.
StaticAngles::Load StaticAngles::own_load(const Lever& lever) const {
  const auto& [wind, leaves, streamlining] = air_[lever.station];
  if (moment_ == Moment::textbook) return {{}, cross(lever.textbook, streamlining * wind)};
  const Vec3f across = wind - dot(wind, lever.axis) * lever.axis;
  const Vec3f force =
      streamlining * (lever.drag.wood * norm(across) * across + lever.drag.leaves * leaves * wind);
  return {force, cross(lever.half_span, force)};
}

void StaticAngles::pass_loads_down() {
  for (std::size_t n = 0; n < levers_.size(); ++n) loads_[n + 1] = own_load(levers_[n]);
  loads_.front() = {};
  for (auto n = levers_.size(); n-- > 0;) {
    const auto [force, moment] = loads_[n + 1];
    Load& parent = loads_[levers_[n].parent];
    parent = {parent.force + force,
              parent.moment + cross(levers_[n].offset, force) + moment + moment * joints_[n].drift};
  }
}

void StaticAngles::turn_joints(std::span<Vec3f> angles) {
  constexpr float widest = 1.5F;  // rad: a joint that has swung into the wind turns no further
  for (std::size_t n = 0; n < joints_.size(); ++n) {
    const Vec3f parent = rotations_[levers_[n].parent];
    const Vec3f turn = joints_[n].compliance * loads_[n + 1].moment + joints_[n].drift * parent;
    rotations_[n + 1] = parent + turn;
    const Vec3f angle = joints_[n].gain * turn;
    angles[n] = dot(angle, angle) > square(widest) ? widest * normalized(angle) : angle;
  }
}

void StaticAngles::solve(std::span<const Vec3f> wind, std::span<Vec3f> angles) {
  cpu::vectorised([&] {
    read_air(wind);
    pass_loads_down();
    turn_joints(angles);
  });
}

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
