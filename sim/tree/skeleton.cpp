#include "sim/tree/skeleton.h"

namespace bough {

Bounds bounds_of(const Skeleton& skeleton) {
  Bounds bounds;
  for (const Cylinder& cylinder : skeleton) {
    bounds.include(cylinder.start);
    bounds.include(cylinder.end);
  }
  return bounds;
}

double wood_volume(const Skeleton& skeleton) {
  double volume = 0;
  for (const Cylinder& cylinder : skeleton) volume += cylinder.volume();
  return volume;
}

double own_leaf_area(const Skeleton& skeleton) {
  double area = 0;
  for (const Cylinder& cylinder : skeleton) area += cylinder.leaf_area;
  return area;
}

}  // namespace bough
