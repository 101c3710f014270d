#pragma once

// The wood, or the triangle, that is nearest a point.

#include <functional>

#include "sim/tree/skeleton.h"
#include "sim/tree/surface.h"

namespace bough {

// How far along a cylinder's axis a point lies: 0 at its start and 1 at its end, with no limit either way.
double share_along(const Cylinder& cylinder, const Vec3& point);
Vec3 nearest_on_axis(const Cylinder& cylinder, const Vec3& point);
// m, from a point to the bark of a cylinder with rounded ends; negative inside it.
double gap_to_bark(const Cylinder& cylinder, const Vec3& point);

// A bounding volume hierarchy.
class BoxTree {
 public:
  explicit BoxTree(std::span<const Bounds> items);

  // Calls visit(item, m to a box round it) for all within `reach`, which it may lessen meanwhile.
  template <class Visit>
  void search(const Vec3& point, const double& reach, const Visit& visit) const;

 private:
  struct Box {
    Bounds bounds;
    int first = 0, last = 0;  // of `order_`
    int children = 0;         // the first of two; 0 for none
  };

  std::vector<int> order_;
  std::vector<Box> boxes_;
};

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
  Skeleton cylinders_;
  BoxTree boxes_;
};

struct SurfacePoint {
  int triangle = -1;              // if there is none
  Vec3 shares;                    // of its corners
  double distance = Bounds::far;  // m, with its handicap
};

SurfacePoint nearest_on_triangle(const Surface& surface, int triangle, const Vec3& point);

class TriangleIndex {
 public:
  // Of some of a surface's triangles. It must outlive this, and stay as it is.
  TriangleIndex(const Surface& surface, std::vector<int> triangles);

  // A triangle counts as so much further (m) as its `handicap`, which may be infinite.
  SurfacePoint nearest(const Vec3& point, const std::function<double(int)>& handicap = {}) const;

 private:
  const Surface& surface_;
  std::vector<int> triangles_;
  BoxTree boxes_;
};

}  // namespace bough
