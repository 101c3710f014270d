#pragma once

// Scenes that are put together by hand. They need no experiment file, so the GPU's bundle can have them too.

#include "core/random.h"
#include "sim/step/simulation.h"

namespace bough::test {

// Copies `spacing` (m) apart in a square, each with a yaw and a size of its own.
inline Stand stand_of(Tree tree, int copies, double spacing) {
  Stand stand{std::move(tree), {}, true};
  const auto side = static_cast<int>(std::ceil(std::sqrt(copies)));
  Random random(1);
  for (int n = 0; n < copies; ++n) {
    const auto [cosine, sine] = Yaw<double>::by(random.uniform(0, 2 * pi));
    stand.copies.push_back({spacing * Index3{n % side, n / side, 0}.as<double>(),
                            0,
                            {{cosine, -sine, 0}, {sine, cosine, 0}, {0, 0, 1}},
                            random.uniform(0.85, 1.15)});
  }
  return stand;
}

// Leafy sticks of 4 m, with a whorl of limbs half way up.
inline Stand stand_of_rods(int segments, int copies, int limbs = 1) {
  Skeleton skeleton;
  for (int n = 0; n < segments; ++n)
    skeleton.push_back({n - 1, {0, 0, 4.0 * n / segments}, {0, 0, 4.0 * (n + 1) / segments}, 0.03});
  for (int n = 0; n < limbs; ++n)
    skeleton.push_back({segments / 2 - 1, {0, 0, 2}, {std::cos(n), std::sin(n), 3}, 0.015});
  return stand_of(make_tree("rod", skeleton, {}, {.area = 1}, 9.81), copies, 2);
}

// Those stands in the middle of a two-way tunnel, for a gusty half second.
inline Scene plantation(std::vector<Stand> stands, Extent cells, double cell_size) {
  Scene scene{.stands = std::move(stands), .timing = {1.0 / 120, 0, 16, 60}};
  Grid grid{cells, cell_size};
  grid.origin = bounds_of(scene.stands, {}).centre() - 0.5 * grid.size();
  grid.origin.z = 0;
  scene.air = {
      .wind = Wind({.speed = 8, .profile = Profile::log, .turbulence_intensity = 0.2, .convection_speed = 7}),
      .flow = FlowSettings{.grid = grid},
      .is_pushed = true,
      .empty_flow = FlowSettings{.grid = grid}};
  return scene;
}

}  // namespace bough::test
