#include "sim/tree/foliage.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "core/random.h"

namespace bough {
namespace {

// The area under the lower hull of points sorted along x, by Andrew's monotone chain.
double area_swept_by_hull(const std::vector<Vec3>& points) {
  std::vector<Vec3> hull;
  for (const Vec3& point : points) {
    while (hull.size() >= 2 && cross(hull.back() - hull.end()[-2], point - hull.back()).z <= 0)
      hull.pop_back();
    hull.push_back(point);
  }
  double area = 0;
  for (std::size_t n = 1; n < hull.size(); ++n) area += cross(hull[n - 1], hull[n]).z / 2;
  return area;
}

double median_radius_by_length(const Skeleton& skeleton) {
  std::vector<std::pair<double, double>> radius_and_length;
  double remaining = 0;
  for (const Cylinder& cylinder : skeleton) {
    radius_and_length.emplace_back(cylinder.radius, cylinder.length());
    remaining += cylinder.length() / 2;
  }
  std::ranges::sort(radius_and_length);
  for (const auto& [radius, length] : radius_and_length) {
    remaining -= length;
    if (remaining <= 0) return radius;
  }
  return radius_and_length.back().first;
}

Leaf leaf_on(const Cylinder& cylinder, int segment, double size, Random& random) {
  const Vec3 along = cylinder.direction();
  const Vec3 outward = rotated(perpendicular(along), along, random.uniform(0, 2 * pi));
  const Vec3 stalk =
      cylinder.start + random.uniform() * (cylinder.end - cylinder.start) + cylinder.radius * outward;
  const Vec3 direction = normalized(outward + 0.6 * along);
  // Blades face the sky, give or take.
  const Vec3 upward = normalized(cross(perpendicular(direction), direction));
  const Vec3 normal = rotated(upward.z < 0 ? -upward : upward, direction, random.uniform(-0.7, 0.7));
  return {segment, stalk, direction, normal, size};
}

}  // namespace

double crown_plan_area(const Skeleton& skeleton) {
  std::vector<Vec3> points{skeleton.front().start};
  for (const Cylinder& cylinder : skeleton) points.push_back(cylinder.end);
  std::ranges::sort(points, {}, [](const Vec3& p) { return std::tuple(p.x, p.y); });
  const double lower = area_swept_by_hull(points);
  std::ranges::reverse(points);
  return max(lower + area_swept_by_hull(points), 0.0);
}

double leaf_area_fed_by(const Skeleton& skeleton, double per_basal_area) {
  constexpr double breast_height = 1.3;  // m
  // However stout the stem, leaves that lie more than this many deep get no light.
  constexpr double most_layers = 12;
  const double base = skeleton.front().start.z;
  const double level = base + min(breast_height, (bounds_of(skeleton).high.z - base) / 10);
  // Each cylinder counts from its parent's end, so that no gap slips through.
  double basal_area = 0;
  for (const Cylinder& cylinder : skeleton) {
    const double from = cylinder.parent < 0 ? base : skeleton[cylinder.parent].end.z;
    if (from <= level && level < cylinder.end.z) basal_area += pi * square(cylinder.radius);
  }
  // A mesh's leaves may spread far beyond its wood.
  return min(per_basal_area * basal_area,
             max(most_layers * crown_plan_area(skeleton), own_leaf_area(skeleton)));
}

std::vector<double> spread_leaf_area(const Skeleton& skeleton, double area) {
  if (area == 0) return std::vector<double>(skeleton.size());
  const bool has_own = own_leaf_area(skeleton) > 0;
  const double thickest = median_radius_by_length(skeleton);
  std::vector<double> shares;
  shares.reserve(skeleton.size());
  for (const Cylinder& cylinder : skeleton)
    shares.push_back(has_own ? cylinder.leaf_area : cylinder.radius <= thickest ? cylinder.length() : 0);
  const double per_share = area / std::reduce(shares.begin(), shares.end());
  for (double& share : shares) share *= per_share;
  return shares;
}

std::vector<Leaf> place_leaves(const Skeleton& skeleton, std::span<const double> leaf_area, double size,
                               std::uint64_t seed, int most) {
  const double total = std::reduce(leaf_area.begin(), leaf_area.end());
  if (total == 0) return {};
  const double each = total / clamp(std::round(total / square(size)), 1.0, 1.0 * most);
  Random random(seed);
  std::vector<Leaf> leaves;
  double owed = each / 2;
  for (std::size_t segment = 0; segment < skeleton.size(); ++segment) {
    owed += leaf_area[segment];
    while (owed >= each) {
      leaves.push_back(leaf_on(skeleton[segment], static_cast<int>(segment), std::sqrt(each), random));
      owed -= each;
    }
  }
  return leaves;
}

}  // namespace bough
