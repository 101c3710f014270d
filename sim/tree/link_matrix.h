#pragma once

// Symmetric matrices over the links' rotations, three numbers to a link, that couple each only to its parent.

#include <optional>
#include <span>
#include <vector>

#include "sim/tree/linkage.h"

namespace bough {

inline Vec3 part_of(std::span<const double> vector, std::size_t link) {
  return {vector[3 * link], vector[3 * link + 1], vector[3 * link + 2]};
}

inline void set_part(std::span<double> vector, std::size_t link, const Vec3& value) {
  for (int axis = 0; axis < 3; ++axis) vector[3 * link + axis] = value[axis];
}

// N m/rad, of the springs and of gravity times a factor.
class LinkStiffness {
 public:
  LinkStiffness(const Linkage& linkage, double spring_factor, double gravity_factor);

  void multiply(std::span<const double> x, std::span<double> result) const;

 private:
  friend class LinkFactors;
  struct Row {
    int parent;
    Mat3 diagonal, to_parent;
  };
  std::vector<Row> rows_;
};

// Cholesky's K = L L'. Eliminating from the tips inward makes no fill, so all takes time in proportion to the
// links.
class LinkFactors {
 public:
  // Empty unless the matrix is positive definite.
  static std::optional<LinkFactors> of(LinkStiffness matrix);

  void solve_lower(std::span<double> x) const;
  void solve_upper(std::span<double> x) const;

  // The same solve in terms that keep their digits in floats. A link under a moment M, its own and all that
  // is passed down to it, passes on M + M drift. Its joint then turns by compliance M + drift P, where P is
  // its parent's whole rotation. Without gravity, the drift is zero.
  struct Joint {
    Mat3 compliance, drift;
  };
  Joint joint(std::size_t link) const;

 private:
  // For each link: the inverse of L's diagonal block, and that times the link's coupling to its parent.
  std::vector<LinkStiffness::Row> rows_;
};

}  // namespace bough
