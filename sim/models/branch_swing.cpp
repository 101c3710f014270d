#include "sim/models/branch_swing.h"

#include "core/cpu.h"
#include "sim/dynamics/damping.h"
#include "sim/models/branch_shape.h"

namespace bough {
namespace {

// Rounding must never outweigh it.
constexpr double least_damping = 1e-4;

}  // namespace

// clang-format off
void BranchSwing::declare(std::vector<ParameterSpec>& specs) {
  using enum ParameterSpec::Role;
  specs.insert(specs.end(), {
    {"frequency_factor", "1", {1, 1, 1, 1}, 0.05, 20, factor, "On the Dunkerley frequency of each level's branches."},
    {"damping_ratio", "1", {0.05}, least_damping, 5, factor, "In still air. By default, the sway's."},
    {"air_damping", "1", {1}, 0, 20, free, "A factor on the damping that a branch's drag gives it."},
  });
}
// clang-format on

void BranchSwing::guess(const ModelContext& context, Parameters& parameters) {
  parameters["damping_ratio"] = {
      max(sway_damping_ratio(context.tree, context.air_density, 0), least_damping)};
}

BranchSwing::BranchSwing(const ModelContext& context, const Branching& branching,
                         const Parameters& parameters)
    : constants_((branching.branches.size() + lane_count - 1) / lane_count),
      steps_(constants_.size()),
      stations_(constants_.size() * lane_count),
      leaves_(leaf_response(context.tree.foliage)),
      damping_ratio_(static_cast<float>(max(parameters.number("damping_ratio"), least_damping))) {
  // Drag resists motion along the wind twice as hard as motion across it.
  constexpr double slope_over_resistance = 1.5;
  const double air = slope_over_resistance * parameters.number("air_damping");
  const std::span<const double> factors = parameters.list("frequency_factor", branch_levels);
  const std::vector<BranchBody> bodies = branch_bodies(context, branching);
  for (int n = 0; n < std::ssize(bodies); ++n) {
    const Branch& branch = branching.branches[n];
    const auto& [dunkerley, centre, drag] = bodies[n];
    const double omega = dunkerley * factors[min(branch.level, branch_levels - 1)];
    const auto scale = static_cast<float>(air / (2 * omega));
    constants_[n / lane_count].set(n % lane_count, {normalized(branch.tip - branch.pivot).as<float>(),
                                                    static_cast<float>(omega),
                                                    {scale * drag.wood, scale * drag.leaves}});
    stations_[n] = context.stations.nearest(branch.pivot + centre);
  }
}

void BranchSwing::advance(const MotionInput& input) {
  ++frames_;
  const auto dt = static_cast<float>(input.dt);
  cpu::vectorised([&] {
    for (std::size_t row = 0; row < constants_.size(); ++row) {
      Lanes<Vec3f> winds;
      for (int lane = 0; lane < lane_count; ++lane)
        winds.set(lane, input.wind[stations_[row * lane_count + lane]]);
      for_lanes([&](int lane) BOUGH_LANE {
        const Constants branch = constants_[row].get(lane);
        const float zeta =
            damping_ratio_ + drag_on(branch.damping, leaves_, branch.axis, winds.get(lane)).resistance;
        steps_[row].set(lane, OscillatorStep<float>::over(branch.angular_frequency * dt, zeta));
      });
    }
  });
}

}  // namespace bough
