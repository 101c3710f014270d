#pragma once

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

// Gives links that have none their weight levers and holding torques.
void hang_weight(Linkage& linkage);

// rad/(N m) of half a cylinder. Giving each joint half of both its neighbours is second-order accurate,
// where giving it one whole segment is first-order.
Sym3 half_compliance(const Cylinder& cylinder, const Wood& wood);

// `leaf_mass` is in kg for each segment.
Linkage make_linkage(const Skeleton& skeleton, const Wood& wood, std::span<const double> leaf_mass,
                     double gravity);

}  // namespace bough
