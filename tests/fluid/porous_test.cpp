#include <cmath>

#include "tests/fluid/flow_support.h"
#include "tests/support/allocations.h"
#include "tests/support/backends.h"

namespace bough::test {
namespace {

class Porous : public OnEachBackend {};
BOUGH_TEST_ON_EACH_BACKEND(Porous);

FlowSettings hedge_in_tunnel(double drag_density) {
  return {.grid = {{32, 12, 14}}, .blocks = {{{10, 6, 0}, {2, 8, 5}, Yaw<double>::by(0.2), {drag_density}}}};
}

TEST(PorousBlock, CutsItsPlanExactly) {
  const PorousBlock diamond{{5, 5, 0}, {2, 2, 1}, Yaw<double>::by(pi / 4), {1}};
  EXPECT_NEAR(diamond.area_within({{0, 0, 0}, {10, 10, 1}}), 4, 1e-12);
  EXPECT_NEAR(diamond.area_within({{4, 4, 0}, {6, 6, 1}}), 8 * (std::sqrt(2) - 1), 1e-12);  // an octagon
  EXPECT_EQ(diamond.area_within({{6, 6, 0}, {7, 7, 1}}), 0);
  EXPECT_NEAR(diamond.bounds().high.x, 5 + std::sqrt(2), 1e-12);
}

TEST(PorousBlock, LayersRunFromTheBottomUp) {
  const PorousBlock block{{0, 0, 1}, {1, 1, 4}, {}, {1, 3}};
  EXPECT_DOUBLE_EQ(block.drag_between(0, 2), 1);
  EXPECT_DOUBLE_EQ(block.drag_between(2.5, 9), 0.5 + 6);
}

TEST_P(Porous, FullBoxSlowsTheAirAsQuadraticDragDoes) {
  const Vec3 wind{3, -4, 0};
  FlowSettings settings = plain_settings({{4, 4, 4}}, periodic_sides, 0);
  settings.blocks = {{{}, {99, 99, 99}, {}, {0.2}}};
  settings.cfl = 0.3;
  Flow flow(backend(), settings, still_air());
  flow.assign([&](const Vec3&) { return wind; });
  run_until(flow, 2);
  EXPECT_LT(Snapshot(flow).largest_error([&](const Vec3&) { return wind / (1 + 0.2 * 5 * 2); }), 1e-4);
}

TEST_P(Porous, TurnedAndOverlappingBlocksDragByTheirVolume) {
  constexpr double dt = 1e-3;
  FlowSettings settings = plain_settings({{12, 12, 8}, 0.5}, periodic_sides, 0);
  settings.blocks = {{{3.1, 2.9, 0.3}, {0.3, 3, 2.2}, Yaw<double>::by(0.6), {1, 3}},
                     {{3, 3, 1}, {1.1, 1.3, 0.2}, {}, {2}}};
  Flow flow(backend(), settings, still_air());
  flow.assign([](const Vec3&) { return Vec3{2, 0, 0}; });
  flow.step(dt);
  const double drag_area = 2 * (0.3 * 3 * 2.2) + 2 * (1.1 * 1.3 * 0.2);
  EXPECT_NEAR((2 - Snapshot(flow).mean().x) * (6 * 6 * 4) / (dt * drag_area * square(2)), 1, 0.01);
}

// A drag that was merely made stable would weaken as the step grew.
TEST_P(Porous, DenseHedgeLetsThroughTheSameAirAtAnyStep) {
  const auto speed_inside = [&](double cfl) {
    FlowSettings settings = hedge_in_tunnel(20);
    settings.cfl = cfl;
    Flow flow(backend(), settings, steady_wind(10));
    run_until(flow, 1);
    return Snapshot(flow)(0, {10, 6, 2});
  };
  const double speed = speed_inside(1.5);
  EXPECT_GT(speed, 0.5);
  EXPECT_LT(speed, 3);
  EXPECT_NEAR(speed / speed_inside(0.5), 1, 0.01);
}

TEST(PorousOnCpu, DensestHedgeSurvivesAGale) {
  Flow flow(Backend::cpu, hedge_in_tunnel(1000),
            Wind({.speed = 30, .turbulence_intensity = 0.3, .convection_speed = 30}));
  run_until(flow, 0.2);
  EXPECT_LT(std::abs(Snapshot(flow)(0, {10, 6, 2})), 2);
}

std::vector<float> behind_hedge(Backend backend, int threads) {
  const ThreadCount count(threads);
  Flow flow(backend, hedge_in_tunnel(1), gusty_wind());
  run_until(flow, 0.3);
  return Snapshot(flow).values();
}

TEST_P(Porous, AgreesWithOneCpuThread) {
  const std::vector<float> expected = behind_hedge(Backend::cpu, 1);
  const std::vector<float> got = behind_hedge(backend(), 3);
  for (std::size_t n = 0; n < got.size(); ++n)
    ASSERT_NEAR(got[n], expected[n], backend() == Backend::cpu ? 0 : 1e-3) << n;
}

TEST(PorousOnCpu, StepAllocatesNothing) {
  Flow flow(Backend::cpu, hedge_in_tunnel(1), gusty_wind());
  const auto step = [&] { flow.step(flow.stable_step()); };
  step();
  EXPECT_EQ(allocations_during(step), 0);
}

}  // namespace
}  // namespace bough::test
