#include "sim/dynamics/statics.h"

#include <algorithm>
#include <numeric>

namespace bough {
namespace {

DynamicsSettings heavily_damped(const Tree& tree, double air_density, const Settling& settling) {
  const double rate = 2 * pi * tree.frequency;
  return {settling.step / rate, air_density,
          Damping{.dashpot = settling.dashpot / (rate * tree.elastic_share)}, true};
}

}  // namespace

SteadyLoading::SteadyLoading(const Tree& tree, StaticLoad load, Settling settling,
                             std::span<const Placement> copies)
    : load_(std::move(load)),
      settling_(std::move(settling)),
      dynamics_(tree, copies, heavily_damped(tree, load_.air_density, settling_)),
      scales_(copies.size()),
      winds_(copies.size() * tree.skeleton.size()),
      angles_(copies.size() * tree.linkage.links.size()),
      earlier_angles_(tree.linkage.links.size()) {
  load_.exposure.resize(winds_.size(), 1);
  if (settling_.joints.empty()) {
    settling_.joints.resize(earlier_angles_.size());
    std::iota(settling_.joints.begin(), settling_.joints.end(), 0);
  }
  for (const Pull& pull : load_.pulls) dynamics_.set_pull(0, pull);
}

void SteadyLoading::set_exposure(std::size_t copy, std::span<const double> exposure) {
  std::ranges::copy(exposure, &load_.exposure[copy * exposure.size()]);
}

const StandDynamics& SteadyLoading::settle(std::span<const double> scales) {
  // A tree that flutters never comes to rest.
  constexpr int most_checks = 200;
  ramp_to(scales);
  std::array<StepLoad, 6> held;
  held.fill({.later_share = 1,
             .pull_strength = static_cast<float>(square(scales.front())),
             .counts_for_peaks = false});
  for (int check = 0; check < most_checks && (!at_rest() || check == 0); ++check)
    dynamics_.step(dynamics_.all_batches(), held);
  return dynamics_;
}

const StandDynamics& SteadyLoading::settle(double scale) {
  settle(std::span(&scale, 1)).require_sound();
  return dynamics_;
}

void SteadyLoading::ramp_to(std::span<const double> scales) {
  const std::size_t segments = dynamics_.tree().skeleton.size();
  const double first_start = scales_.front();
  double change = 0;
  std::vector<Vec3f> later(segments);
  for (std::size_t copy = 0; copy < scales.size(); ++copy) {
    const double start = std::exchange(scales_[copy], scales[copy]);
    if (start != scales[copy])
      change = max(change, std::abs(scales[copy] - start) / max(scales[copy], start));
    for (std::size_t n = 0; n < segments; ++n)
      later[n] = (scales[copy] * load_.exposure[copy * segments + n] * load_.wind).as<float>();
    const std::span<Vec3f> winds = std::span(winds_).subspan(copy * segments, segments);
    dynamics_.set_wind(copy, winds, later);
    std::ranges::copy(later, winds.begin());
  }
  const int steps = 1 + static_cast<int>(settling_.steps_from_rest * change);
  for (int n = 1; n <= steps; ++n) {
    const double share = 1.0 * n / steps;
    const StepLoad load{
        .later_share = static_cast<float>(share),
        .pull_strength = static_cast<float>(square(std::lerp(first_start, scales.front(), share))),
        .counts_for_peaks = false};
    dynamics_.step(dynamics_.all_batches(), {&load, 1});
  }
}

bool SteadyLoading::at_rest() {
  bool all_rest = true;
  for (std::size_t copy = 0; copy < scales_.size(); ++copy) {
    const std::span<Vec3f> angles =
        std::span(angles_).subspan(copy * earlier_angles_.size(), earlier_angles_.size());
    std::ranges::copy(angles, earlier_angles_.begin());
    dynamics_.joint_angles(copy, angles);
    double change = 0;
    double size = 0;
    for (const int n : settling_.joints) {
      const Vec3f turned = angles[n] - earlier_angles_[n];
      change += dot(turned, turned);
      size += dot(angles[n], angles[n]);
    }
    all_rest = all_rest && (change <= square(settling_.tolerance) * size || !dynamics_.is_sound(copy));
  }
  return all_rest;
}

Equilibrium equilibrium(const Tree& tree, const StaticLoad& load, const Placement& copy) {
  SteadyLoading loading(tree, load, {}, {&copy, 1});
  const StandDynamics& settled = loading.settle(1);
  return {settled.pose(), settled.drag(), settled.base_moment()};
}

BendingStress::BendingStress(const Tree& tree) : gravity_(tree.linkage.gravity) {
  const std::vector<Vec3> levers = tree.linkage.carried_levers();
  for (const int link : tree.linkage.link_of_segment) {
    joints_.push_back({link, link_constants(tree, tree.linkage.links[link], levers[link], 0),
                       static_cast<float>(1 / tree.skeleton[joints_.size()].section_modulus())});
  }
}

float BendingStress::at(int segment, const Placement& copy, std::span<const Vec3f> joint_angles,
                        float twist_weight) const {
  const auto& [link, constants, per_moment] = joints_[segment];
  const JointTurn joint(joint_angles[link]);
  const SquareMoments moments =
      square_moments({.gravity = copy.felt(gravity_).as<float>()}, constants, joint.torque_map(),
                     constants.axis + joint.turn() * constants.axis,
                     static_cast<float>(square(copy.girth)) * joint_angles[link]);
  return std::sqrt(max(moments.bend, square(twist_weight) * moments.twist)) * per_moment /
         static_cast<float>(copy.girth);
}

Pull pull_to_move(const Tree& tree, const Placement& copy, int segment, const Vec3& reach) {
  constexpr double most_bend = 1.2;  // rad
  const Vec3 direction = normalized(reach * copy.axes);
  const std::vector<Link>& links = tree.linkage.links;
  double give = 0;  // m/N
  double bend = 0;  // rad/N, if the pull were across every lever, as it may come to be
  for (int n = tree.linkage.link_of_segment[segment]; n >= 0; n = links[n].parent) {
    const Vec3 lever = tree.skeleton[segment].end - links[n].pivot;
    const Sym3 compliance = inverse(links[n].stiffness);
    const Vec3 moment = cross(lever, direction);
    give += dot(moment, compliance * moment);
    bend += norm(lever) * norm(compliance * perpendicular(normalized(lever)));
  }
  const double force = min(norm(reach) / copy.scale / max(give, 1e-300), most_bend / bend);
  return {segment, square(copy.scale * square(copy.girth)) * force * normalized(reach)};
}

}  // namespace bough
