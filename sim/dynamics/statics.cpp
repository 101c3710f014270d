#include "sim/dynamics/statics.h"

#include "sim/dynamics/tree_dynamics.h"

namespace bough {

Equilibrium equilibrium(const Tree& tree, const StaticLoad& load) {
  // In the first mode's radians. A critically damped tree settles by a factor e in each.
  constexpr double step = 0.1;
  constexpr int loading_steps = 100;
  constexpr int settling_steps = 300;

  const double omega = 2 * pi * tree.frequency;
  TreeDynamics dynamics(tree, step / omega, load.air_density, {.dashpot = 2 / (omega * tree.elastic_share)});
  for (int n = 1; n <= loading_steps + settling_steps; ++n) {
    const double part = lesser(1.0 * n / loading_steps, 1.0);
    dynamics.set_uniform_wind(part * load.wind);
    for (const Pull& pull : load.pulls) dynamics.set_pull(pull.segment, square(part) * pull.force);
    dynamics.step();
  }
  dynamics.require_sound();
  std::vector<Vec3f> angles(tree.linkage.links.size());
  dynamics.joint_angles(angles);
  return {Kinematics(tree.linkage).pose(angles), dynamics.drag(), dynamics.base_moment()};
}

}  // namespace bough
