#pragma once

#include <vector>

#include "core/vec3.h"

namespace bough {

// An upright box of rigid foliage, such as a hedge or a canopy, in the tunnel's axes.
struct PorousBlock {
  Vec3 base;  // m, the middle of its underside
  Vec3 size;  // m, along its own axes
  Yaw<double> yaw;
  // 1/m, in layers of equal thickness from the bottom up. The air slows at this times its speed squared.
  std::vector<double> drag_density;

  Bounds bounds() const;
  // The point of the block that is nearest to another.
  Vec3 nearest_to(const Vec3& point) const;

  // m^2 of its plan that lie within the plan of a box.
  double area_within(const Bounds& box) const;
  // The integral of the drag density between two heights (m).
  double drag_between(double low, double high) const;
};

}  // namespace bough
