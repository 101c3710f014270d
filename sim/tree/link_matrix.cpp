#include "sim/tree/link_matrix.h"

namespace bough {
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
