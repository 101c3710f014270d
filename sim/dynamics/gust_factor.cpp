#include "sim/dynamics/gust_factor.h"

#include <algorithm>
#include <numbers>

#include "sim/dynamics/air_load.h"
#include "sim/dynamics/damping.h"

namespace bough {

GustFactor::GustFactor(const Tree& tree, const Placement& copy, const Storm& storm,
                       const std::vector<double>& felt)
    : tree_(tree),
      storm_(storm),
      segments_(bearing_the_moment(copy, felt)),
      height_(bounds_of(tree.skeleton).high.z) {
  constexpr int seeds = 3;  // so that many modes fall within a sharp resonance
  std::vector<Vec3> points;
  for (const int n : segments_) {
    const Vec3 at = Yaw<double>{storm.heading.x, -storm.heading.y}(copy.placed(tree.skeleton[n].middle()));
    points.push_back({at.x, at.y, max(at.z + copy.base.z - copy.ground, 0.0)});
  }
  WindSettings wind = storm.wind;
  wind.speed = 1;
  for (wind.seed = 1; wind.seed <= seeds; ++wind.seed) {
    const Wind gusts(wind);
    for (const GustMode& mode : gusts.modes()) {
      const auto [u, v, w] = mode.phasor(points);
      waves_.push_back(
          {static_cast<float>(std::abs(mode.wavevector.x)), static_cast<float>(std::norm(u) / (2 * seeds))});
      variance_across_ += std::norm(v) / (2 * seeds);
    }
  }
}

GustFactor::Crown GustFactor::crown_of(const Placement& copy, const std::vector<double>& site,
                                       const std::vector<double>& felt) const {
  Crown crown{0, 0, profile_scale(storm_.wind, (copy.base.z - copy.ground + copy.scale * height_) * 2 / 3),
              copy.girth / copy.scale};
  for (const int n : segments_) {
    crown.open_speed += site[n] / std::ssize(segments_);
    crown.felt_speed += felt[n] / std::ssize(segments_);
  }
  return crown;
}

double GustFactor::mean_for(const Crown& crown, double gust) const {
  double mean = gust;
  for (int iteration = 0; iteration < 4; ++iteration)
    mean = gust / (crown.correction * at(crown, mean).expected);
  return mean;
}

GustFactor::Peak GustFactor::at(const Crown& crown, double speed) const {
  if (!(crown.open_speed > 0)) return {};
  const auto loss =
      static_cast<float>(2 * sway_damping_ratio(tree_, storm_.air_density, crown.felt_speed * speed));
  const double sway_rate = tree_.sway.rate() * crown.quickness;
  const auto per_wavenumber = static_cast<float>(crown.convection * speed / sway_rate);
  float answered = 0;
  float quickened = 0;
  float given = 0;
  const Wave* waves = waves_.data();
  const auto count = std::ssize(waves_);
#pragma omp simd reduction(+ : answered, quickened, given)
  for (std::ptrdiff_t n = 0; n < count; ++n) {
    const float tuning = waves[n].wavenumber * per_wavenumber;
    const float passed = waves[n].energy / (square(1 - square(tuning)) + square(loss * tuning));
    answered += passed;
    quickened += square(tuning) * passed;
    given += waves[n].energy;
  }
  const double variance = answered / square(crown.open_speed);
  const double background = given / square(crown.open_speed);
  if (!(variance > 0)) return {};
  // The greatest of so many swings has Gumbel's distribution.
  const double swings = storm_.duration * sway_rate * std::sqrt(quickened / answered) / (2 * pi);
  const double usual = std::sqrt(2 * std::log(max(swings, 2.0)));
  const double factor = usual + std::numbers::egamma / usual;
  // The load goes as the square of a gust, but only in proportion to the sway that gusts build up.
  const double swell = std::sqrt(variance);
  const double gust = factor * min(background, variance);
  const double expected =
      std::sqrt(1 + 2 * factor * swell + factor * gust + variance_across_ / square(crown.open_speed));
  return {expected, pi / std::sqrt(6) / usual * (swell + gust) / expected};
}

std::vector<int> GustFactor::bearing_the_moment(const Placement& copy,
                                                const std::vector<double>& felt) const {
  constexpr int count = 24;
  constexpr double gale = 30;  // m/s
  std::vector<double> moments;
  double sum = 0;
  for (std::size_t n = 0; n < felt.size(); ++n) {
    const Cylinder& segment = tree_.skeleton[n];
    const Drag drag = drag_on(drag_factors(segment, tree_.leaf_area[n], tree_.wood, tree_.foliage, 1),
                              leaf_response(tree_.foliage), segment.direction().as<float>(),
                              (gale * felt[n] * (storm_.heading * copy.axes)).as<float>());
    moments.push_back(sum += norm(cross(segment.middle(), drag.force.as<double>())));
  }
  std::vector<int> segments(count);
  for (int n = 0; n < count; ++n)
    segments[n] =
        static_cast<int>(std::ranges::lower_bound(moments, sum * (n + 0.5) / count) - moments.begin());
  return segments;
}

}  // namespace bough
