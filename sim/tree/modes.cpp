// The unknowns are each link's absolute rotation. Stiffness is then sparse, with the tree's own pattern, and
// factorises without fill; mass is dense, but two passes over the tree apply it.

#include "sim/tree/modes.h"

#include <Eigen/SparseCholesky>
#include <algorithm>

#include "core/error.h"
#include "sim/tree/eigenpairs.h"

namespace bough {
namespace {

using SparseMatrix = Eigen::SparseMatrix<double>;
using Vector = Eigen::VectorXd;

// Leaves come first, which is the order of elimination that makes no fill.
Eigen::Index first_row(const Linkage& linkage, int link) {
  return 3 * (std::ssize(linkage.links) - 1 - link);
}

class Assembly {
 public:
  explicit Assembly(const Linkage& linkage) : linkage_(linkage) {}

  void add(int row_link, int column_link, const Mat3& block) {
    if (row_link < 0 || column_link < 0) return;
    const std::array<Vec3, 3> rows{block.x, block.y, block.z};
    for (int r = 0; r < 3; ++r) {
      for (int c = 0; c < 3; ++c) {
        entries_.emplace_back(first_row(linkage_, row_link) + r, first_row(linkage_, column_link) + c,
                              rows[r][c]);
      }
    }
  }

  SparseMatrix matrix() const {
    SparseMatrix result(first_row(linkage_, -1), first_row(linkage_, -1));
    result.setFromTriplets(entries_.begin(), entries_.end());
    return result;
  }

 private:
  const Linkage& linkage_;
  std::vector<Eigen::Triplet<double>> entries_;
};

SparseMatrix spring_stiffness(const Linkage& linkage) {
  Assembly assembly(linkage);
  for (int n = 0; n < std::ssize(linkage.links); ++n) {
    const int parent = linkage.links[n].parent;
    const Mat3 spring = linkage.links[n].stiffness.full();
    assembly.add(n, n, spring);
    assembly.add(parent, parent, spring);
    assembly.add(n, parent, -1.0 * spring);
    assembly.add(parent, n, -1.0 * spring);
  }
  return assembly.matrix();
}

// The second derivatives of the energy -g . R h of each link's weight lever h, and of the energy
// -torque . angle of each holding torque, where angle = b - a - (a x b) / 2 between rotations a and b.
SparseMatrix gravity_stiffness(const Linkage& linkage) {
  Assembly assembly(linkage);
  const Vec3& g = linkage.gravity;
  for (int n = 0; n < std::ssize(linkage.links); ++n) {
    const Link& link = linkage.links[n];
    const Vec3& h = link.weight_lever;
    const Mat3 product{g.x * h, g.y * h, g.z * h};
    assembly.add(n, n, Mat3::diagonal(dot(g, h)) - 0.5 * (product + transpose(product)));
    assembly.add(link.parent, n, skew(-0.5 * link.holding_torque));
    assembly.add(n, link.parent, skew(0.5 * link.holding_torque));
  }
  return assembly.matrix();
}

Vec3 rotation_of(const Linkage& linkage, const Vector& rotations, int link) {
  const Eigen::Index row = first_row(linkage, link);
  return {rotations[row], rotations[row + 1], rotations[row + 2]};
}

std::vector<Vec3> pivot_displacements(const Linkage& linkage, const Vector& rotations) {
  std::vector<Vec3> moved(linkage.links.size());
  for (std::size_t n = 1; n < moved.size(); ++n) {
    const Link& link = linkage.links[n];
    moved[n] = moved[link.parent] + cross(rotation_of(linkage, rotations, link.parent), linkage.offset(link));
  }
  return moved;
}

Vector times_mass(const Linkage& linkage, const Vector& rotations) {
  const std::vector<Vec3> moved = pivot_displacements(linkage, rotations);
  std::vector<Vec3> force(moved.size());
  std::vector<Vec3> couple(moved.size());
  Vector result(rotations.size());
  for (auto n = static_cast<int>(moved.size()); n-- > 0;) {
    const Link& link = linkage.links[n];
    const Vec3 rotation = rotation_of(linkage, rotations, n);
    const Vec3 own = link.mass * (moved[n] + cross(rotation, 0.5 * link.span));
    force[n] += own;
    couple[n] += link.inertia() * rotation + cross(0.5 * link.span, own);
    result.segment<3>(first_row(linkage, n)) << couple[n].x, couple[n].y, couple[n].z;
    if (link.parent < 0) continue;
    force[link.parent] += force[n];
    couple[link.parent] += cross(linkage.offset(link), force[n]);
  }
  return result;
}

// The largest values of v in A x = v K x, with x . K x = 1.
std::vector<std::pair<double, Vector>> largest_against(const std::function<Vector(const Vector&)>& times_a,
                                                       const SparseMatrix& stiffness, int count) {
  const Eigen::SimplicialLLT<SparseMatrix, Eigen::Lower, Eigen::NaturalOrdering<int>> factors(stiffness);
  if (factors.info() != Eigen::Success) throw RunError("the tree's stiffness is not positive");
  const auto shape_of = [&](std::span<const double> x) -> Vector {
    return factors.matrixU().solve(Eigen::Map<const Vector>(x.data(), std::ssize(x)));
  };
  const auto apply = [&](std::span<const double> x, std::span<double> result) {
    Eigen::Map<Vector>(result.data(), std::ssize(result)) = factors.matrixL().solve(times_a(shape_of(x)));
  };
  std::vector<std::pair<double, Vector>> result;
  for (const Eigenpair& pair : largest_eigenpairs(apply, static_cast<int>(stiffness.rows()), count)) {
    result.emplace_back(pair.value, shape_of(pair.vector));
  }
  return result;
}

// kg m, the sum of each link's mass times its displacement.
Vec3 mass_moved(const Linkage& linkage, const Vector& rotations) {
  const std::vector<Vec3> moved = pivot_displacements(linkage, rotations);
  Vec3 sum;
  for (int n = 0; n < std::ssize(moved); ++n) {
    const Link& link = linkage.links[n];
    sum += link.mass * (moved[n] + cross(rotation_of(linkage, rotations, n), 0.5 * link.span));
  }
  return sum;
}

std::vector<Vec3> unit_end_displacements(const Linkage& linkage, const Vector& rotations) {
  const std::vector<Vec3> moved = pivot_displacements(linkage, rotations);
  std::vector<Vec3> ends;
  ends.reserve(linkage.link_of_segment.size());
  for (const int n : linkage.link_of_segment) {
    ends.push_back(moved[n] + cross(rotation_of(linkage, rotations, n), linkage.links[n].span));
  }
  // A straight pole's twist moves no end: leave its rounding errors small.
  const double turning = rotations.lpNorm<Eigen::Infinity>() * norm(linkage.links.front().span);
  const double largest = norm(std::ranges::max(ends, {}, [](const Vec3& end) { return dot(end, end); }));
  for (Vec3& end : ends) end = largest > 1e-6 * turning ? end / largest : Vec3{};
  return ends;
}

}  // namespace

double buckling_factor(const Linkage& linkage) {
  const SparseMatrix softening = -gravity_stiffness(linkage);
  const double inverse_factor =
      largest_against([&](const Vector& x) -> Vector { return softening * x; }, spring_stiffness(linkage), 1)
          .front()
          .first;
  return inverse_factor > 1e-12 ? 1 / inverse_factor : std::numeric_limits<double>::infinity();
}

std::vector<Mode> natural_modes(const Linkage& linkage, int count, bool with_gravity) {
  const SparseMatrix springs = spring_stiffness(linkage);
  const SparseMatrix stiffness = with_gravity ? springs + gravity_stiffness(linkage) : springs;
  // Massless links add unknowns, but no modes worth the name.
  const int wanted = std::min(count, 3 * static_cast<int>(linkage.link_of_segment.size()));
  std::vector<Mode> modes;
  for (const auto& [inverse_square, shape] :
       largest_against([&](const Vector& x) { return times_mass(linkage, x); }, stiffness, wanted)) {
    // With unit stiffness, the modal mass is the inverse square of the angular frequency.
    const auto [x, y, z] = mass_moved(linkage, shape);
    modes.push_back({1 / (2 * pi * std::sqrt(inverse_square)), shape.dot(springs * shape),
                     norm(linkage.links[0].stiffness * rotation_of(linkage, shape, 0)),
                     Vec3{x * x, y * y, z * z} / inverse_square, unit_end_displacements(linkage, shape)});
  }
  return modes;
}

}  // namespace bough
