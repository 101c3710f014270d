#include "sim/tree/linkage.h"

#include <algorithm>

namespace bough {
namespace {

// The roots resist tilting, and are taken to be as stiff in twist.
Sym3 root_compliance(const Wood& wood) {
  return Sym3::diagonal(wood.root_stiffness ? 1 / *wood.root_stiffness : 0);
}

// A segment's far half merges into its child's joint if there is just one child, and it starts at the end.
std::vector<bool> segments_needing_end_joints(const Skeleton& skeleton) {
  constexpr double negligible_gap = 0.1;  // of the parent's length
  std::vector<bool> has_child(skeleton.size());
  std::vector<bool> needs(skeleton.size());
  for (const Cylinder& child : skeleton) {
    if (child.parent < 0) continue;
    const Cylinder& parent = skeleton[child.parent];
    if (has_child[child.parent] || norm(child.start - parent.end) > negligible_gap * parent.length()) {
      needs[child.parent] = true;
    }
    has_child[child.parent] = true;
  }
  return needs;
}

void set_inertia(Link& link, const Cylinder& cylinder, double density, double leaf_mass) {
  link.mass = density * cylinder.volume() + leaf_mass;
  link.inertia_along = link.mass * square(cylinder.radius) / 2;
  link.inertia_across = link.inertia_along / 2 + link.mass * square(cylinder.length()) / 12;
}

}  // namespace

void hang_weight(Linkage& linkage) {
  std::vector<double> carried(linkage.links.size());
  for (auto n = linkage.links.size(); n-- > 0;) {
    Link& link = linkage.links[n];
    carried[n] += link.mass;
    link.weight_lever += link.mass / 2 * link.span;
    link.holding_torque -= cross(link.weight_lever, linkage.gravity);
    if (link.parent < 0) continue;
    Link& parent = linkage.links[link.parent];
    carried[link.parent] += carried[n];
    parent.weight_lever += carried[n] * linkage.offset(link);
    parent.holding_torque += link.holding_torque;
  }
}

std::vector<Vec3> Linkage::carried_levers() const {
  std::vector<Vec3> levers(links.size());
  for (std::size_t n = links.size(); n-- > 0;) {
    levers[n] += links[n].weight_lever;
    if (n > 0) levers[links[n].parent] += levers[n];
  }
  return levers;
}

Sym3 half_compliance(const Cylinder& cylinder, const Wood& wood) {
  const double per_modulus = cylinder.length() / (2 * cylinder.second_moment() * cylinder.stiffness_factor);
  return axial_tensor(cylinder.direction(), per_modulus / (2 * wood.shear_modulus),
                      per_modulus / wood.youngs_modulus);
}

Linkage make_linkage(const Skeleton& skeleton, const Wood& wood, std::span<const double> leaf_mass,
                     double gravity) {
  const std::vector<bool> has_end_joint = segments_needing_end_joints(skeleton);
  Linkage linkage{.gravity = {0, 0, -gravity}};
  linkage.links.reserve(skeleton.size() + std::count(has_end_joint.begin(), has_end_joint.end(), true));
  for (std::size_t n = 0; n < skeleton.size(); ++n) {
    const Cylinder& cylinder = skeleton[n];
    const Sym3 own = half_compliance(cylinder, wood);
    Link link{.segment = static_cast<int>(n), .pivot = cylinder.start, .span = cylinder.end - cylinder.start};
    if (cylinder.parent < 0) {
      link.stiffness = inverse(own + root_compliance(wood));
    } else if (has_end_joint[cylinder.parent]) {
      link.parent = linkage.link_of_segment[cylinder.parent] + 1;
      link.stiffness = inverse(own);
    } else {
      link.parent = linkage.link_of_segment[cylinder.parent];
      link.stiffness = inverse(own + half_compliance(skeleton[cylinder.parent], wood));
    }
    set_inertia(link, cylinder, wood.density, leaf_mass[n]);

    const auto index = static_cast<int>(linkage.links.size());
    linkage.link_of_segment.push_back(index);
    linkage.links.push_back(link);
    if (has_end_joint[n])
      linkage.links.push_back({.parent = index, .pivot = cylinder.end, .stiffness = inverse(own)});
  }
  hang_weight(linkage);
  return linkage;
}

}  // namespace bough
