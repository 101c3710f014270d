#include "sim/dynamics/joint_turn.h"
#include "sim/models/bone_model.h"
#include "sim/models/branch_swing.h"

namespace bough {
namespace {

// Each bone is a damped spring, which the wind at that bone draws about cross(its axis, the wind). None
// passes a load to its parent. To be fair to it, each spring starts with the steady turn and the frequency
// that its joint really has.
class DynamicWind : public BoneModel {
 public:
  DynamicWind(const ModelContext& context, const Parameters& parameters)
      : BoneModel(context.tree.skeleton,
                  std::make_shared<const Rigging>(context, context.options.spring_bones)),
        leaves_(leaf_response(context.tree.foliage)),
        half_streamlining_(static_cast<float>(parameters.number("streamlining") / 2)),
        damping_ratio_(static_cast<float>(parameters.number("damping_ratio"))),
        springs_(bones().size()),
        swings_(springs_.size()),
        winds_(springs_.size()) {
    const std::vector<Lump> carried = carried_lumps(bones());
    for (std::size_t n = 1; n < springs_.size(); ++n)
      springs_[n] =
          spring_of(bones()[n], carried[n], context.tree.branching.level_of(bones()[n].segment), parameters);
  }

  void advance(const MotionInput& input) override {
    constexpr float onset = 2;      // m/s
    constexpr float widest = 1.5F;  // rad
    rigging()->read_winds(input.wind, winds_);
    const bool has_begun = std::exchange(has_begun_, true);
    for (std::size_t n = 1; n < springs_.size(); ++n) {
      const auto& [axis, give, frequency, load, damping] = springs_[n];
      const Vec3f& wind = winds_[n];
      const float leaves = drag_on({0, 1}, leaves_, {}, wind).resistance;
      const float streamlining = fast_pow(1 + dot(wind, wind) / square(onset), half_streamlining_);
      const Vec3f target =
          give * streamlining * (load.wood * norm(wind) + load.leaves * leaves) * cross(axis, wind);
      const Vec3f limited = target / std::sqrt(1 + dot(target, target) / square(widest));
      const float zeta = damping_ratio_ + damping.wood * norm(wind) + damping.leaves * leaves;
      swings_[n] = has_begun
                       ? swings_[n].following(limited, OscillatorStep<float>::over(
                                                           frequency * static_cast<float>(input.dt), zeta))
                       : Oscillator<Vec3f>{limited};
    }
  }

  std::size_t state_bytes() const override { return std::span(swings_).size_bytes(); }

 private:
  struct Spring {
    Vec3f axis;
    float give = 0;       // rad for each unit of bend across it
    float frequency = 1;  // rad/s
    DragFactors load;     // the shares of that bend
    DragFactors damping;  // s/m: the damping ratio for each m/s of wind
  };

  static Spring spring_of(const PlantBone& bone, const Lump& carried, int level,
                          const Parameters& parameters) {
    const Vec3 axis = normalized(carried.drag.centre_or(bone.tip) - bone.pivot);
    const Vec3 side = perpendicular(axis);
    const Vec3 other = cross(axis, side);
    const auto across = [&](const Sym3& a) { return (dot(side, a * side) + dot(other, a * other)) / 2; };
    const double inertia = max(across(carried.mass.inertia_about(bone.pivot)), 1e-30);
    const double frequency = parameters.list("frequency_factor", branch_levels)[level] /
                             std::sqrt(inertia * across(inverse(bone.stiffness)));
    const double per_drag = 1 / max(carried.drag.total, 1e-30);
    const double wood = per_drag * (carried.wood.xx + carried.wood.yy + carried.wood.zz) / 3;
    const double air = parameters.number("air_damping") * across(carried.drag.inertia_about(bone.pivot)) /
                       (2 * frequency * inertia);
    const double give = (dot(other, bone.steady * side) - dot(side, bone.steady * other)) / 2;
    const auto factors = [&](double scale) {
      return DragFactors{static_cast<float>(scale * wood),
                         static_cast<float>(scale * per_drag * carried.leaves)};
    };
    return {axis.as<float>(), static_cast<float>(parameters.list("gains", branch_levels)[level] * give),
            static_cast<float>(frequency), factors(1), factors(air)};
  }

  void pose_bones(std::span<BonePose> poses) override {
    for (std::size_t n = 1; n < poses.size(); ++n) {
      const int parent = bones()[n].parent;
      const Vec3f offset = (bones()[n].pivot - bones()[parent].pivot).as<float>();
      poses[n] = {then_turned(poses[parent].turn, JointTurn(swings_[n].position()).turn()),
                  poses[parent].shift + poses[parent].turn * offset};
    }
  }

  LeafResponse leaves_;
  float half_streamlining_, damping_ratio_;
  std::vector<Spring> springs_;
  std::vector<Oscillator<Vec3f>> swings_;
  std::vector<Vec3f> winds_;  // m/s
  bool has_begun_ = false;
};

// clang-format off
std::vector<ParameterSpec> declare_dynamic_wind(const ModelOptions& /*options*/) {
  using enum ParameterSpec::Role;
  std::vector<ParameterSpec> specs{
    {"gains", "1", std::vector<double>(branch_levels, 1), 0, 100, gain, "On the turns of each level's bones. By default they match the static bend."},
    {"streamlining", "1", {0}, -2, 2, free, "In a strong wind, the load is scaled as the speed to this power."},
  };
  BranchSwing::declare(specs);
  return specs;
}
// clang-format on

void guess_dynamic_wind(const ModelContext& context, const StaticBend& /*bend*/, Parameters& parameters) {
  BranchSwing::guess(context, parameters);
}

}  // namespace

const ModelKind dynamic_wind_kind{"dynamic_wind", make_as<DynamicWind>, ModelKind::Fitting::frames,
                                  declare_dynamic_wind, guess_dynamic_wind};

}  // namespace bough
