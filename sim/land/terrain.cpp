#include "sim/land/terrain.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/random.h"

namespace bough {
namespace {

// Exact for a sphere, and otherwise right to first order near the surface. A coordinate of zero is left out.
Level from_ellipsoid(const Vec3& place, const Vec3& half) {
  const Vec3 scaled{place.x / half.x, place.y / half.y, place.z / half.z};
  const Vec3 steepest{scaled.x / half.x, scaled.y / half.y, scaled.z / half.z};
  const double radius = norm(scaled);
  if (radius < 1e-9) return {-min(half.x, min(half.y, half.z)), {1, 0, 0}};
  const double distance = radius * (radius - 1) / norm(steepest);
  const Vec3 curving{steepest.x / square(half.x), steepest.y / square(half.y), steepest.z / square(half.z)};
  return {distance, (2 - 1 / radius) * normalized(steepest) - distance / dot(steepest, steepest) * curving};
}

Level from_slab(const Vec3& place, const Vec3& half, int axis) {
  Level level{std::abs(place[axis]) - half[axis]};
  level.gradient[axis] = place[axis] < 0 ? -1 : 1;
  return level;
}

// Of solids that meet at right angles.
Level from_overlap(std::initializer_list<Level> solids) {
  Level nearest = *solids.begin();
  Level outside;  // the square of the distance, and half its gradient
  for (const Level& solid : solids) {
    if (solid.value > nearest.value) nearest = solid;
    outside = outside + max(solid.value, 0.0) * solid;
  }
  return nearest.value > 0 ? 1 / std::sqrt(outside.value) * outside : nearest;
}

// The lesser, rounded where the two are within `blend` of each other.
Level smooth_least(const Level& a, const Level& b, double blend) {
  if (std::abs(a.value - b.value) >= blend) return a.value < b.value ? a : b;
  const double share = 0.5 + 0.5 * (b.value - a.value) / blend;
  return share * a + (1 - share) * b + Level{-blend * share * (1 - share)};
}

}  // namespace

Shape::Shape(const ShapeSection& section, std::uint64_t seed) : section_(section), seed_(seed) {
  const auto yaw = Yaw<double>::by(radians(section.yaw_deg));
  const auto [cosine, sine] = Yaw<double>::by(is_solid() ? radians(section.tilt_deg) : 0);
  axes_ = {yaw({cosine, 0, -sine}), yaw({0, 1, 0}), yaw({sine, 0, cosine})};
  const double margin = is_solid() ? section.noise_height + section.blend : 0;
  const Vec3 half = 0.5 * section.size + margin * Vec3{1, 1, 1};
  for (const double x : {-half.x, half.x}) {
    for (const double y : {-half.y, half.y}) {
      for (const double z : {-half.z, half.z}) bounds_.include(section.position + Vec3{x, y, z} * axes_);
    }
  }
  if (is_solid()) return;
  bounds_.low.z = section.cut ? -section.size.z : 0;
  bounds_.high.z = bounds_.low.z + section.size.z;
}

Level Shape::rise_at(const Vec3& place) const {
  const Vec3 own = axes_ * (place - section_.position);
  const double per_x = 2 / section_.size.x;
  const double per_y = section_.kind == ShapeKind::ridge ? 0 : 2 / section_.size.y;
  const double radius = std::sqrt(square(per_x * own.x) + square(per_y * own.y));
  if (radius >= 1) return {};
  const Vec3 outward = Vec3{square(per_x) * own.x, square(per_y) * own.y, 0} / max(radius, 1e-30);
  return (section_.cut ? -0.5 : 0.5) * section_.size.z *
         Level{1 + std::cos(pi * radius), -pi * std::sin(pi * radius) * (outward * axes_)};
}

Level Shape::distance_to(const Vec3& place) const {
  const Vec3 own = axes_ * (place - section_.position);
  const Vec3 half = 0.5 * section_.size;
  Level level;
  if (section_.kind == ShapeKind::sphere) {
    level = from_ellipsoid(own, half);
  } else if (section_.kind == ShapeKind::cylinder) {
    level = from_overlap({from_ellipsoid({own.x, own.y, 0}, half), from_slab(own, half, 2)});
  } else {
    level = from_overlap({from_slab(own, half, 0), from_slab(own, half, 1), from_slab(own, half, 2)});
  }
  level.gradient = level.gradient * axes_;
  if (section_.noise_height == 0) return level;
  return level + section_.noise_height * fractal_noise(seed_, place, section_.noise_length);
}

Level Shape::applied_to(const Level& terrain, const Vec3& place) const {
  const double sign = section_.cut ? -1 : 1;
  // From far enough away it changes nothing.
  Vec3 gap;
  for (int axis = 0; axis < 3; ++axis)
    gap[axis] = place[axis] - clamp(place[axis], bounds_.low[axis], bounds_.high[axis]);
  if (gap != Vec3{} && norm(gap) > sign * terrain.value) return terrain;
  return sign * smooth_least(sign * terrain, distance_to(place), section_.blend);
}

Terrain::Terrain(TerrainSection section, const std::vector<ShapeSection>& shapes,
                 std::optional<Heightmap> map)
    : section_(std::move(section)), map_(std::move(map)) {
  if (map_) bounds_ = map_->heights.bounds();
  double lowest = bounds_.low.z - section_.noise_height;
  double highest = bounds_.high.z + section_.noise_height;
  for (std::size_t n = 0; n < shapes.size(); ++n) {
    const Shape shape(shapes[n], derived_seed(section_.seed, n + 1));
    (shape.is_solid() ? solids_ : hills_).push_back(shape);
    bounds_.include(shape.bounds());
    if (shape.is_solid()) continue;
    lowest += shape.bounds().low.z;
    highest += shape.bounds().high.z;
  }
  for (const Shape& solid : solids_) {
    lowest = min(lowest, solid.bounds().low.z);
    highest = max(highest + solid.section().blend / 4, solid.bounds().high.z);
  }
  bounds_.low.z = lowest;
  bounds_.high.z = highest;
}

Level Terrain::ground_at(const Vec3& place) const {
  Level ground = map_ ? map_->heights.at(place) : Level{};
  for (const Shape& hill : hills_) ground = ground + hill.rise_at(place);
  if (section_.noise_height > 0) {
    ground = ground + section_.noise_height * fractal_noise(derived_seed(section_.seed, 0),
                                                            {place.x, place.y, 0}, section_.noise_length);
  }
  return ground;
}

Level Terrain::level_at(const Vec3& place) const {
  const auto [height, slope] = ground_at(place);
  Level level{place.z - height, {-slope.x, -slope.y, 1}};
  for (const Shape& solid : solids_) level = solid.applied_to(level, place);
  return level;
}

Level Terrain::distance_at(const Vec3& place) const {
  const auto [value, gradient] = level_at(place);
  const double steepness = norm(gradient);
  // Between two blended surfaces the gradient may vanish.
  return {value / max(steepness, 0.1), steepness > 0 ? gradient / steepness : Vec3{0, 0, 1}};
}

double Terrain::surface_below(const Vec3& place) const {
  const double ground = ground_at(place).value;
  double top = ground;
  double least_step = Bounds::far;
  for (const Shape& solid : solids_) {
    const auto& [low, high] = solid.bounds();
    if (place.x < low.x || place.y < low.y || place.x > high.x || place.y > high.y) continue;
    const ShapeSection& section = solid.section();
    top = max(top + section.blend / 4, high.z);
    least_step = min(least_step, min(section.size.x, min(section.size.y, section.size.z)) / 32);
  }
  if (least_step == Bounds::far) return ground;
  least_step = max(least_step, 1e-5 * bounds_.size().z);

  // Down through any roof that the place is in, and then through the air.
  const auto level = [&](double z) { return level_at({place.x, place.y, z}); };
  double z = min(place.z, top + least_step);
  std::optional<double> in_air;
  for (Level here = level(z); here.value > 0 || !in_air; here = level(z)) {
    if (here.value > 0) in_air = z;
    if (z < bounds_.low.z) return ground;
    z -= max(least_step, 0.7 * std::abs(here.value) / max(norm(here.gradient), 1.0));
  }
  // Newton's method, kept within the bracket.
  double above = *in_air;
  double below = z;
  for (int step = 0; step < 60; ++step) {
    const Level here = level(z);
    if (std::abs(here.value) < 1e-9) break;
    (here.value > 0 ? above : below) = z;
    z -= here.value / max(here.gradient.z, 1e-9);
    if (z <= below || z >= above) z = (above + below) / 2;
  }
  return z;
}

std::string map_text(double metres) {
  std::string text = fmt::format("{:.2f}", metres);
  if (text.ends_with('0')) text.pop_back();
  return text;
}

std::string map_text(const Vec3& place) {
  const auto rounded = [](double metres) { return std::round(1000 * metres) / 1000; };
  return fmt::format("[{:.12g}, {:.12g}, {:.12g}]", rounded(place.x), rounded(place.y), rounded(place.z));
}

std::string map_text(const Bounds& box) {
  const auto span = [&](int axis) {
    return fmt::format("{} from {} to {}", "xyz"[axis], map_text(box.low[axis]), map_text(box.high[axis]));
  };
  return fmt::format("{}, {} and {} m", span(0), span(1), span(2));
}

}  // namespace bough
