// Cells that are thin near the ground and grow upward.

#include <gtest/gtest.h>

#include "core/random.h"
#include "fluid/wind_volume.h"
#include "tests/fluid/flow_support.h"
#include "tests/support/backends.h"

namespace bough::test {
namespace {

class LayeredFlow : public OnEachBackend {};
BOUGH_TEST_ON_EACH_BACKEND(LayeredFlow);

TEST(Layering, LevelsAndHeightsAreInverses) {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const Grid grid{
        {4, 4, 40},
        random.uniform(0.1, 50),
        {},
        {random.uniform(0.1, 1), random.uniform(0, 100), trial % 4 == 0 ? 1 : random.uniform(1, 1.3)}};
    const double level = random.uniform(-2, 40);
    EXPECT_NEAR(grid.level_of(grid.height_of(level)), level, 1e-9);
    const int above = static_cast<int>(grid.level_of(grid.layering.even_height)) + 1;
    EXPECT_NEAR(grid.aspect_of(above + 1) / grid.aspect_of(above), grid.layering.growth, 1e-9);
  }
}

// Plane vortices between slip lids drift with the wind, and decay as exp(-nu k^2 t).
TEST_P(LayeredFlow, DriftingVorticesConvergeAtSecondOrder) {
  const auto error_on = [&](int fineness) {
    const Grid grid{{16 * fineness, 4, 14 * fineness},
                    pi / (8 * fineness),
                    {},
                    {0.25, 0.4, std::pow(1.2, 1.0 / fineness)}};
    constexpr double viscosity = 0.02;
    const double kz = pi / grid.size().z;
    const auto exact = [&](const Vec3& p, double t) {
      return Vec3{1, 0, 0} +
             std::exp(-viscosity * (1 + kz * kz) * t) * Vec3{kz * std::sin(p.x - t) * std::cos(kz * p.z), 0,
                                                             -std::cos(p.x - t) * std::sin(kz * p.z)};
    };
    Flow flow(backend(), plain_settings(grid, sides_all_periodic, viscosity), still_air());
    flow.assign([&](const Vec3& p) { return exact(p, 0); });
    run_until(flow, 1);
    EXPECT_NEAR(Snapshot(flow).mean().x, 1, 1e-5);
    return Snapshot(flow).largest_error([&](const Vec3& p) { return exact(p, 1); });
  };
  EXPECT_NEAR(std::log2(error_on(2) / error_on(4)), 2, 0.25);
}

TEST_P(LayeredFlow, AVolumeOfCubesHasTheWindOfItsHeights) {
  const Grid grid{{8, 4, 24}, 2, {}, {0.25, 3, 1.1}};
  Flow flow(backend(), plain_settings(grid, sides_all_periodic, 0), still_air());
  flow.assign([](const Vec3& p) { return Vec3{p.z, 0, 0}; });
  const WindVolume volume = VolumeSampler(backend(), grid, grid.bounds(), {}, 1 << 20).of(flow);
  ASSERT_TRUE(volume.grid.layering.is_cubic());
  for (const double z : {1.0, 2.5, 9.0, 20.0}) EXPECT_NEAR(volume.at({5, 3, z}).x, z, 0.05);
}

// The ground climbs by a whole layer from one cell to the next.
TEST_P(LayeredFlow, TheLogProfileLastsOnARoughSlope) {
  const Wind wind({.speed = 10, .profile = Profile::log});
  for (const double slope : {-0.25, 0.0, 0.25}) {
    const double relief = 1600 * std::abs(slope);
    const auto ground = [=](const Vec3& p) { return 3 + relief / 2 + slope * (p.x - 800); };
    const Vec3 normal = normalized(Vec3{-slope, 0, 1});
    Grid grid{{80, 2, 0}, 20, {}, {0.25, relief + 40, 1.2}};
    grid.cells.nz = static_cast<int>(grid.level_of(relief + 300));
    const Land land{[=](const Vec3& p) { return Wall{(p.z - ground(p)) * normal.z, normal}; },
                    ground,
                    relief + 3,
                    {slope, 0, 0}};
    Flow flow(backend(), {.grid = grid, .sides = sides_periodic_across, .land = land}, wind);
    run_until(flow, 70);
    for (const double height : {10.0, 20.0, 50.0}) {
      const double got = Snapshot(flow).at({400, 20, ground({400, 0, 0}) + height}).x;
      EXPECT_NEAR(got / wind.mean_speed(height), 1, 0.05) << slope << ' ' << height;
    }
  }
}

}  // namespace
}  // namespace bough::test
