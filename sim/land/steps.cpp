#include "sim/land/steps.h"

#include <numeric>

#include "core/random.h"

namespace bough {
namespace {

int pick_tree(const ScatterSection& scatter, double draw) {
  const std::vector<double>& weights = scatter.weights;
  if (weights.empty()) return static_cast<int>(draw * static_cast<double>(scatter.trees.size()));
  double left = draw * std::reduce(weights.begin(), weights.end());
  int picked = 0;
  for (int n = 0; n < std::ssize(weights) && left >= 0; ++n) {
    if (weights[n] > 0) picked = n;
    left -= weights[n];
  }
  return picked;
}

}  // namespace

bool raymarch(const ScatterSection& scatter, const Terrain& terrain, ScatterPoint& point) {
  Level surface = terrain.distance_at(point.position);
  for (int step = 0; step < scatter.max_steps && std::abs(surface.value) >= scatter.tolerance; ++step) {
    point.position -= surface.value * surface.gradient;
    surface = terrain.distance_at(point.position);
  }
  point.normal = surface.gradient.as<float>();
  return std::abs(surface.value) <= scatter.kill_distance.value_or(scatter.tolerance);
}

bool has_wanted_slope(const ScatterSection& scatter, const ScatterPoint& point) {
  if (scatter.slope_deg.empty()) return true;
  const double slope = std::atan2(std::hypot(point.normal.x, point.normal.y), point.normal.z) * 180 / pi;
  return Interval{scatter.slope_deg.size() == 1 ? 0 : scatter.slope_deg.front(), scatter.slope_deg.back()}
      .holds(min(slope, 180.0));
}

void randomise(const ScatterSection& scatter, std::uint64_t seed, ScatterPoint& point) {
  Random random(derived_seed(seed, point.cell));
  const auto within = [&](const Interval& span) {
    return static_cast<float>(random.uniform(span.low, span.high));
  };
  point.tree = pick_tree(scatter, random.uniform());
  point.yaw_deg = within(Interval::of(scatter.yaw_deg, {0, 360}));
  point.scale = within(Interval::of(scatter.scale, {1, 1}));
  if (!scatter.update_normal) point.normal = {0, 0, 1};
  if (scatter.lean_to_normal == 0 && scatter.lean_deg == 0) return;

  const auto [x, y, z] = point.normal.as<double>();
  const double tilt = scatter.lean_to_normal * std::atan2(std::hypot(x, y), z);
  const Vec3 up = Yaw<double>::by(std::atan2(y, x))({std::sin(tilt), 0, std::cos(tilt)});
  const Vec3 hinge = rotated(perpendicular(up), up, random.uniform(0, 2 * pi));
  point.up = rotated(up, hinge, radians(scatter.lean_deg) * std::sqrt(random.uniform())).as<float>();
}

}  // namespace bough
