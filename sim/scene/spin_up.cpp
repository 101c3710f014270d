#include "sim/scene/spin_up.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/dynamics/damping.h"
#include "sim/scene/box_contents.h"

namespace bough {
namespace {

constexpr double shortest_spin_up = 10;  // s
constexpr double longest_spin_up = 600;  // s

double speed_at(const WindSection& wind, double height) {
  return wind.scale * mean_speed(wind.settings, height);
}

// s for each half of the spin-up: the load rises through the first, and holds through the second. `scale` is
// that of a copy, whose time runs so much more slowly.
double half_for_tree(const Scene& scene, const Tree& tree, double scale, double shelter) {
  constexpr double tolerance = 0.02;      // of the load
  constexpr double resonant_share = 0.2;  // of a peak in gusts
  const WindSection& wind = scene.experiment.wind;
  const double crown = scale * bounds_of(tree.skeleton).high.z * 2 / 3;
  // Across the wind, the air damps half as much as along it.
  const double ratio = sway_damping_ratio(tree, wind.air_density, shelter * speed_at(wind, crown) / 2);
  const double rate = tree.sway.rate() / scale;
  const double decay = rate * min(ratio, 1 / (2 * ratio));
  const bool is_gusty = wind.settings.turbulence_intensity > 0 || !wind.file.empty();
  // The ramp's end leaves a swing of 12 / (rate half)^2, and the sway that gusts keep up has to build.
  const auto left_after = [&](double half) {
    return (min(12 / square(rate * half), 1.0) + (is_gusty ? resonant_share : 0)) * std::exp(-decay * half);
  };
  double half = shortest_spin_up / 2;
  while (half < longest_spin_up / 2 && left_after(half) > tolerance) half += 0.5;
  return half;
}

// The same for the air, which has to pass from the first thing in its way to the outlet.
double half_for_air(const Scene& scene) {
  // Of an endless canopy, whose air slows as the leaves drain it rather than as it is replaced.
  constexpr double heights_to_settle = 60;
  if (!scene.air.flow) return 0;
  const Bounds box = scene.air.flow->grid.bounds();
  const Bounds solid = contents_of(scene).solid;
  const double height =
      top_height(scene.stands) > 0 ? top_height(scene.stands) : max(solid.high.z - box.low.z, 0.0);
  const double speed = speed_at(scene.experiment.wind, height * 2 / 3);
  const double first = scene.land.terrain ? box.low.x : max(solid.low.x, box.low.x);
  const bool is_endless = is_periodic(scene.experiment.fluid.sides, 0);
  return speed > 0 ? (is_endless ? heights_to_settle * height : box.high.x - first) / speed : 0;
}

}  // namespace

void settle_spin_up(Scene& scene) {
  constexpr double within_stand = 0.3;  // of the open wind
  std::optional<double>& spin_up = scene.experiment.run.spin_up;
  if (spin_up) return;
  double half = half_for_air(scene);
  for (const Stand& stand : scene.stands) {
    const bool is_sheltered = scene.air.flow && stand.is_scattered && !forest_among(scene.stands).empty();
    const double scale = std::ranges::max(stand.copies, {}, &Placement::scale).scale;
    half = max(half, half_for_tree(scene, stand.tree, scale, is_sheltered ? within_stand : 1));
  }
  spin_up = clamp(std::ceil(2 * half), shortest_spin_up, longest_spin_up);
  if (2 * half <= longest_spin_up) return;
  scene.warnings.push_back(fmt::format(
      "the spin-up is cut to {:g} s, too short for this scene to settle. For more, set run.spin_up",
      longest_spin_up));
}

}  // namespace bough
