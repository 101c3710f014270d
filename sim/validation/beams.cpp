#include "sim/validation/beams.h"

#include "sim/tree/subdivision.h"

namespace bough {

Skeleton tapered_rod(double length, double base_radius, double tip_radius, int segments) {
  Skeleton skeleton;
  for (int n = 0; n < segments; ++n) {
    skeleton.push_back({n - 1,
                        {0, 0, length * n / segments},
                        {0, 0, length * (n + 1) / segments},
                        base_radius + (tip_radius - base_radius) * (n + 0.5) / segments});
  }
  return skeleton;
}

Skeleton y_tree(bool with_gap, double longest) {
  const Vec3 fork{0, 0, 4};
  const Vec3 right{1, 0, 5.5};
  const Vec3 left{-0.8, 0.3, 5.2};
  Skeleton tree = subdivided({{-1, {}, {0, 0, 2}, 0.08},
                              {0, {0, 0, 2}, fork, 0.06},
                              {1, fork, right, 0.04},
                              {2, right, {1.8, 0.2, 7}, 0.025},
                              {1, fork, left, 0.035},
                              {4, left, {-1.7, 0.4, 6.2}, 0.02}},
                             longest);
  // The reference ties the left limb to the fork across the gap, so it moves only after it has been hung
  // there.
  for (Cylinder& segment : tree) {
    if (!with_gap || segment.end.x >= 0) continue;
    constexpr Vec3 gap{-0.2, 0.1, -0.3};
    segment.start += gap;
    segment.end += gap;
  }
  return tree;
}

Tree bare_tree(Skeleton skeleton, const Wood& wood, double gravity) {
  return make_tree("bare", std::move(skeleton), wood, {}, gravity);
}

}  // namespace bough
