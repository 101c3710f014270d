#include "fluid/porous_block.h"

#include <array>

namespace bough {
namespace {

// A convex polygon in plan. Each cut adds at most one corner, but rounding can add another.
struct Polygon {
  std::array<Vec3, 16> corners;
  int count = 0;

  const Vec3& after(int n) const { return corners[(n + 1) % count]; }

  // The part in which `sign` times the coordinate is at most `limit` (Sutherland and Hodgman).
  Polygon cut(int axis, double sign, double limit) const {
    Polygon kept;
    for (int n = 0; n < count; ++n) {
      const double beyond = sign * corners[n][axis] - limit;
      const double next_beyond = sign * after(n)[axis] - limit;
      if (beyond <= 0) kept.corners.at(kept.count++) = corners[n];
      if (beyond * next_beyond < 0)
        kept.corners.at(kept.count++) =
            corners[n] + beyond / (beyond - next_beyond) * (after(n) - corners[n]);
    }
    return kept;
  }

  double area() const {
    double twice = 0;
    for (int n = 1; n + 1 < count; ++n) twice += cross(corners[n] - corners[0], after(n) - corners[0]).z;
    return twice / 2;
  }
};

// Anticlockwise.
Polygon plan_of(const Vec3& low, const Vec3& high) {
  return {{{{low.x, low.y, 0}, {high.x, low.y, 0}, {high.x, high.y, 0}, {low.x, high.y, 0}}}, 4};
}

}  // namespace

Bounds PorousBlock::bounds() const {
  const Polygon plan = plan_of(-0.5 * size, 0.5 * size);
  Bounds result;
  for (int n = 0; n < plan.count; ++n) result.include(base + yaw(plan.corners[n]));
  result.high.z += size.z;
  return result;
}

Vec3 PorousBlock::nearest_to(const Vec3& point) const {
  const Vec3 own = yaw.inverse()(point - base);
  return base + yaw({clamp(own.x, -size.x / 2, size.x / 2), clamp(own.y, -size.y / 2, size.y / 2),
                     clamp(own.z, 0.0, size.z)});
}

double PorousBlock::area_within(const Bounds& box) const {
  Polygon plan = plan_of(box.low - base, box.high - base);
  for (int n = 0; n < plan.count; ++n) plan.corners[n] = yaw.inverse()(plan.corners[n]);
  for (int axis = 0; axis < 2; ++axis) plan = plan.cut(axis, 1, size[axis] / 2).cut(axis, -1, size[axis] / 2);
  return plan.area();
}

double PorousBlock::drag_between(double low, double high) const {
  const double thickness = size.z / static_cast<double>(drag_density.size());
  double integral = 0;
  for (int layer = 0; layer < std::ssize(drag_density); ++layer) {
    const double bottom = base.z + layer * thickness;
    integral += drag_density[layer] * max(min(high, bottom + thickness) - max(low, bottom), 0.0);
  }
  return integral;
}

}  // namespace bough
