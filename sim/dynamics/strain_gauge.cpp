#include "sim/dynamics/strain_gauge.h"

#include <algorithm>

namespace bough {

StrainGauge::StrainGauge(const Tree& tree, StemPoint point) {
  const std::vector<Link>& links = tree.linkage.links;
  const int own = tree.linkage.link_of_segment[point.segment];
  joints_[0] = {own, 1 - point.along};
  // A link carries one other at most: its only child, or the joint that its children share.
  if (const auto next = std::ranges::find(links, own, &Link::parent); next != links.end())
    joints_[1] = {static_cast<int>(next - links.begin()), point.along};

  const Cylinder& cylinder = tree.skeleton[point.segment];
  const double per_moment =
      cylinder.radius / (tree.wood.youngs_modulus * cylinder.stiffness_factor * cylinder.second_moment());
  strain_per_moment_ = {per_moment * normalized(cross(Vec3{1, 0, 0}, cylinder.direction())),
                        per_moment * normalized(cross(Vec3{0, 1, 0}, cylinder.direction()))};
}

std::array<double, 2> StrainGauge::read(const TreeDynamics& dynamics) const {
  Vec3 moment;
  for (const auto& [link, weight] : joints_)
    moment +=
        weight * (dynamics.tree().linkage.links[link].stiffness * dynamics.joint_angle(link).as<double>());
  return {dot(moment, strain_per_moment_[0]), dot(moment, strain_per_moment_[1])};
}

}  // namespace bough
