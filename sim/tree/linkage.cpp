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

}  // namespace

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

namespace {

// The inverse of the lower Cholesky factor.
std::optional<Mat3> inverse_factor(const Mat3& a) {
  const double xx = std::sqrt(a.x.x);
  const double yx = a.y.x / xx;
  const double zx = a.z.x / xx;
  const double yy = std::sqrt(a.y.y - yx * yx);
  const double zy = (a.z.y - zx * yx) / yy;
  const double zz = std::sqrt(a.z.z - zx * zx - zy * zy);
  if (std::isnan(zz) || zz == 0) return std::nullopt;
  return Mat3{{1 / xx, 0, 0},
              {-yx / (xx * yy), 1 / yy, 0},
              {(yx * zy - yy * zx) / (xx * yy * zz), -zy / (yy * zz), 1 / zz}};
}

}  // namespace

// Gravity's part is the second derivative of the energy -g . R h of each link's weight lever h, and of the
// energy -torque . angle of each holding torque, where angle = b - a - (a x b) / 2 between rotations a and b.
LinkStiffness::LinkStiffness(const Linkage& linkage, double spring_factor, double gravity_factor) {
  const Vec3 g = gravity_factor * linkage.gravity;
  rows_.reserve(linkage.links.size());
  for (const Link& link : linkage.links) {
    const Mat3 spring = spring_factor * link.stiffness.full();
    const Vec3& h = link.weight_lever;
    const Mat3 product{g.x * h, g.y * h, g.z * h};
    rows_.push_back({link.parent, spring + Mat3::diagonal(dot(g, h)) - 0.5 * (product + transpose(product)),
                     skew(gravity_factor / 2 * link.holding_torque) - spring});
    if (link.parent >= 0) rows_[link.parent].diagonal = rows_[link.parent].diagonal + spring;
  }
}

void LinkStiffness::multiply(std::span<const double> x, std::span<double> result) const {
  for (std::size_t n = 0; n < rows_.size(); ++n) {
    const auto& [parent, diagonal, to_parent] = rows_[n];
    const Vec3 own = part_of(x, n);
    set_part(result, n, diagonal * own + (parent < 0 ? Vec3{} : to_parent * part_of(x, parent)));
    if (parent >= 0) set_part(result, parent, part_of(result, parent) + own * to_parent);
  }
}

std::optional<LinkFactors> LinkFactors::of(LinkStiffness matrix) {
  LinkFactors factors;
  factors.rows_ = std::move(matrix.rows_);
  for (auto n = factors.rows_.size(); n-- > 0;) {
    auto& [parent, diagonal, to_parent] = factors.rows_[n];
    const std::optional<Mat3> inverse = inverse_factor(diagonal);
    if (!inverse) return std::nullopt;
    diagonal = *inverse;
    to_parent = diagonal * to_parent;
    if (parent >= 0)
      factors.rows_[parent].diagonal = factors.rows_[parent].diagonal - transpose(to_parent) * to_parent;
  }
  return factors;
}

LinkFactors::Joint LinkFactors::joint(std::size_t link) const {
  const auto& [parent, inverse, to_parent] = rows_[link];
  return {transpose(inverse) * inverse, Mat3::diagonal(-1) - transpose(inverse) * to_parent};
}

void LinkFactors::solve_lower(std::span<double> x) const {
  for (auto n = rows_.size(); n-- > 0;) {
    const auto& [parent, inverse, to_parent] = rows_[n];
    const Vec3 solved = inverse * part_of(x, n);
    set_part(x, n, solved);
    if (parent >= 0) set_part(x, parent, part_of(x, parent) - solved * to_parent);
  }
}

void LinkFactors::solve_upper(std::span<double> x) const {
  for (std::size_t n = 0; n < rows_.size(); ++n) {
    const auto& [parent, inverse, to_parent] = rows_[n];
    set_part(x, n, (part_of(x, n) - (parent < 0 ? Vec3{} : to_parent * part_of(x, parent))) * inverse);
  }
}

}  // namespace bough
