// Open boxes: what comes in arrives, and what reaches the outlet leaves.

#include <cmath>

#include "fluid/point_exchange.h"
#include "sim/validation/validation.h"
#include "tests/fluid/flow_support.h"
#include "tests/support/backends.h"

namespace bough::test {
namespace {

class Tunnel : public OnEachBackend {};
BOUGH_TEST_ON_EACH_BACKEND(Tunnel);

TEST_P(Tunnel, RoughGroundKeepsTheLogProfile) {
  const Wind wind({.speed = 10, .profile = Profile::log, .roughness_length = 0.1});
  Flow flow(backend(), {.grid = {{24, 4, 10}}}, wind);
  run_until(flow, 8);
  EXPECT_LT(Snapshot(flow).largest_error([&](const Vec3& p) { return wind.velocity(p, 0); }), 0.01);
}

// Sums for comparing two signals.
struct Comparison {
  double count = 0, difference = 0, expected_energy = 0, energy = 0, product = 0;

  void add(double value, double expected) {
    count += 1;
    difference += value - expected;
    expected_energy += square(expected);
    energy += square(value);
    product += value * expected;
  }
  double bias() const { return difference / count; }
  double gain() const { return std::sqrt(energy / expected_energy); }
  double correlation() const { return product / std::sqrt(energy * expected_energy); }
};

// Each component half way along an empty tunnel, against the frozen gusts that would be there.
std::array<Comparison, 3> gusts_in_the_middle(Backend backend, const Wind& wind, int seconds) {
  const Grid grid{{24, 20, 14}, 2};
  Flow flow(backend, {.grid = grid, .rough_ground = wind.settings().profile == Profile::log}, wind);
  std::array<Comparison, 3> gusts;
  for (int second = 3; second < seconds; ++second) {
    run_until(flow, second);
    const Snapshot snapshot(flow);
    for_each_cell({3, 3, 3}, [&](Index3 n) {
      const Index3 cell{12, 6 + 4 * n.y, 3 + 2 * n.z};
      const Vec3 position = grid.face_position(n.x, cell);
      const double mean = n.x == 0 ? wind.mean_speed(position.z) : 0;
      const Vec3 frozen =
          wind.gust(position, flow.time(), {.shortest = shortest_resolved_gust * grid.cell_size});
      gusts[n.x].add(snapshot(n.x, cell) - mean, frozen[n.x]);
    });
  }
  return gusts;
}

TEST_P(Tunnel, WeakGustsReachTheMiddleFrozen) {
  const Wind wind({.speed = 10, .turbulence_intensity = 0.01, .convection_speed = 10});
  for (const Comparison& gusts : gusts_in_the_middle(backend(), wind, 15))
    EXPECT_GT(gusts.correlation(), 0.9);
}

// Strong gusts sweep each other along, so only their statistics survive. Those need a long run.
TEST(TunnelOnCpu, MeanProfileAndIntensityReachTheMiddle) {
  for (const Comparison& gusts : gusts_in_the_middle(Backend::cpu, gusty_wind(), 120)) {
    EXPECT_NEAR(gusts.bias(), 0, 0.2);
    EXPECT_NEAR(gusts.gain(), 1, 0.1);
  }
}

TEST_P(Tunnel, VortexLeavesThroughTheOutlet) {
  for (const Check& check : outlet({backend()}).checks)
    EXPECT_TRUE(check.passed()) << check.name << " " << check.error;
}

// A block of drag points, 4 cells each way, at x = 10 to 14 in the middle of the tunnel.
Snapshot wake_of_block(Backend backend, double speed, float deceleration, double time) {
  const Grid grid{{32, 16, 16}};
  Flow flow(backend, {.grid = grid, .rough_ground = false}, steady_wind(speed));
  std::vector<Vec3f> places;
  for_each_cell({4, 4, 4}, [&](Index3 n) { places.push_back(n.as<float>() + Vec3f{10.5F, 6.5F, 6.5F}); });
  PointExchange exchange(flow, region_around(grid, {{10, 6, 6}, {14, 10, 10}}), 0, places.size());
  std::ranges::copy(places, exchange.crossing().places);
  exchange.sample();
  std::fill_n(exchange.crossing().values, places.size(), PointValues{-deceleration});
  exchange.spread();
  run_until(flow, time, &exchange.force());
  return Snapshot(flow);
}

TEST_P(Tunnel, WeakForceLeavesBernoullisWake) {
  const Snapshot wake = wake_of_block(backend(), 10, 0.5F, 4);
  // Along a streamline through the block, u^2 / 2 + p falls by the force times its length.
  const double head_lost = (square(wake(0, {24, 1, 1})) - square(wake(0, {24, 8, 8}))) / 2;
  EXPECT_NEAR(head_lost / (0.5 * 4), 1, 0.03);
}

TEST_P(Tunnel, StrongForceLeavesNoWigglesUpwind) {
  const Snapshot wake = wake_of_block(backend(), 10, 10, 3);
  EXPECT_LT(wake(0, {18, 8, 8}), 6);
  for (int i = 0; i < 12; ++i) EXPECT_LT(wake(0, {i + 1, 8, 8}), wake(0, {i, 8, 8}) + 0.004 * 10) << i;
}

// A hedge across nearly all the tunnel, so dense that its wake flows backward as it meets the outlet.
TEST(TunnelOnCpu, OutletSurvivesAReversedWakeInAGale) {
  const Grid grid{{32, 24, 16}, 0.5};
  Flow flow(Backend::cpu, {.grid = grid},
            Wind({.speed = 30, .turbulence_intensity = 0.3, .convection_speed = 30}));
  std::vector<Vec3f> places;
  for_each_cell({4, 16, 9}, [&](Index3 n) { places.push_back(n.as<float>() + Vec3f{18.5F, 4.5F, 0.5F}); });
  PointExchange exchange(flow, {{}, grid.cells}, 0, places.size());
  std::ranges::copy(places, exchange.crossing().places);
  const std::span values(exchange.crossing().values, places.size());
  const double first_step = flow.stable_step();
  while (flow.time() < 8) {
    const double dt = flow.stable_step();
    ASSERT_GT(dt, first_step / 5) << "at " << flow.time() << " s";
    exchange.sample();
    for (PointValues& value : values) {
      for (int c = 0; c < 3; ++c) value[c] *= static_cast<float>(-0.8 / dt);
      value[3] = 0;
    }
    exchange.spread();
    flow.step(dt, &exchange.force());
  }
}

}  // namespace
}  // namespace bough::test
