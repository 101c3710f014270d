#include "sim/land/density.h"

namespace bough {

Density::Density(const ScatterSection& scatter, const Bounds& bounds, std::uint64_t seed)
    : scatter_(scatter), seed_(seed) {
  if (scatter.density_image.empty()) return;
  Raster& image = image_.emplace(read_grey_png(scatter.density_image).raster);
  for (float& chance : image.values) chance = std::isnan(chance) ? 0 : chance;
  image.corner = {bounds.low.x, bounds.low.y, 0};
  image.width = bounds.size().x / image.columns;
  image.depth = bounds.size().y / image.rows;
}

double Density::paint_at(const std::vector<Vec3>& discs, const Vec3& place) const {
  double paint = 0;
  for (const auto& [x, y, radius] : discs) {
    const double square_distance = square(place.x - x) + square(place.y - y);
    if (square_distance >= square(radius)) continue;
    paint = max(paint, (1 - std::sqrt(square_distance) / radius) / max(scatter_.brush_softness, 1e-12));
  }
  return min(paint, 1.0);
}

double Density::at(const Vec3& place) const {
  double chance = scatter_.density * (1 - paint_at(scatter_.erasers, place));
  if (!scatter_.brushes.empty()) chance *= paint_at(scatter_.brushes, place);
  if (image_) chance *= image_->at(place).value;
  if (scatter_.density_noise == 0) return chance;
  constexpr double contrast = 3;  // makes most of the land either glade or thicket
  const double noise = fractal_noise(seed_, place, scatter_.density_noise_length).value;
  return chance * (1 - scatter_.density_noise * clamp(0.5 + contrast * noise, 0.0, 1.0));
}

}  // namespace bough
