#pragma once

#include <functional>

#include "sim/tree/surface.h"

namespace bough {

struct SurfacePoint {
  int triangle = -1;              // if there is none
  Vec3 shares;                    // of its corners
  double distance = Bounds::far;  // m, with its handicap
};

// Finds the nearest point of some of a surface's triangles, through a hierarchy of boxes.
class TriangleIndex {
 public:
  // The surface must outlive it, and stay as it is.
  TriangleIndex(const Surface& surface, std::vector<int> triangles);

  // A triangle counts as so much further (m) as its `handicap`, which may be infinite.
  SurfacePoint nearest(const Vec3& point, const std::function<double(int)>& handicap = {}) const;

 private:
  struct Box {
    Bounds bounds;
    int first = 0, last = 0;  // of `order_`
    int children = 0;         // the first of two; 0 for none
  };

  const Surface& surface_;
  std::vector<int> order_;
  std::vector<Box> boxes_;
};

}  // namespace bough
