#include "sim/land/terrain.h"

#include <algorithm>

#include "core/random.h"

namespace bough {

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

}  // namespace bough
