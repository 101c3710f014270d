#pragma once

#include <functional>

#include "sim/tree/skeleton.h"

namespace bough {

// How far along a cylinder's axis a point lies: 0 at its start and 1 at its end, with no limit either way.
double share_along(const Cylinder& cylinder, const Vec3& point);
Vec3 nearest_on_axis(const Cylinder& cylinder, const Vec3& point);
// m, from a point to the bark of a cylinder with rounded ends; negative inside it.
double gap_to_bark(const Cylinder& cylinder, const Vec3& point);

// Finds the cylinders near a point, through a hierarchy of boxes.
class WoodIndex {
 public:
  struct Hit {
    int cylinder = -1;         // if there is none
    double gap = Bounds::far;  // m, to its bark
  };

  // Keeps its own copy. The parents do not matter.
  explicit WoodIndex(Skeleton cylinders);

  const Cylinder& operator[](int cylinder) const { return cylinders_[cylinder]; }
  // The least gap among the cylinders that are accepted and within `reach` (m).
  Hit nearest(const Vec3& point, const std::function<bool(int)>& accepts = {},
              double reach = Bounds::far) const;
  std::vector<Hit> within(const Vec3& point, double reach) const;

 private:
  struct Box {
    Bounds bounds;
    int first = 0, last = 0;  // of `order_`
    int children = 0;         // the first of two; 0 for none
  };

  // Calls `visit` for each cylinder within `reach`, which it may lessen meanwhile.
  template <class Visit>
  void search(const Vec3& point, const double& reach, const Visit& visit) const;

  Skeleton cylinders_;
  std::vector<int> order_;
  std::vector<Box> boxes_;
};

}  // namespace bough
