#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/mat3.h"
#include "sim/tree/materials.h"
#include "sim/tree/skeleton.h"

namespace bough {

// A rigid body and the ball joint that carries it, at rest. Most links are segments. The others are
// massless, and hold the flexibility that the children at a segment's far end share.
struct Link {
  int parent = -1;   // an earlier link; -1 for the ground
  int segment = -1;  // -1 for a massless link
  Vec3 pivot;        // m
  Vec3 span;         // m, from the pivot to the far end; the centre of mass is half way
  Sym3 stiffness;    // N m/rad

  double mass = 0;                               // kg, of wood and leaves
  double inertia_along = 0, inertia_across = 0;  // kg m^2, about the centre

  // The first moment (kg m) about the pivot of this link's mass and of the mass that its children hang
  // on it. Gravity's whole effect on the tree is the couple weight_lever x g on each link.
  Vec3 weight_lever;
  // N m. A given shape has already sagged, so each joint has the constant torque that holds it there.
  Vec3 holding_torque;
};

struct Linkage {
  std::vector<Link> links;
  std::vector<int> link_of_segment;
  Vec3 gravity;  // m/s^2

  // m, from the parent's pivot to the link's.
  Vec3 offset(const Link& link) const {
    return link.parent < 0 ? Vec3{} : link.pivot - links[link.parent].pivot;
  }
  // kg m: for each link, the sum of its own weight lever and those of all beyond it.
  std::vector<Vec3> carried_levers() const;
};

// rad/(N m) of half a cylinder. Giving each joint half of both its neighbours is second-order accurate,
// where giving it one whole segment is first-order.
Sym3 half_compliance(const Cylinder& cylinder, const Wood& wood);

// `leaf_mass` is in kg for each segment.
Linkage make_linkage(const Skeleton& skeleton, const Wood& wood, std::span<const double> leaf_mass,
                     double gravity);

// Symmetric matrices over the links' rotations, three numbers to a link, that couple each only to its parent.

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
