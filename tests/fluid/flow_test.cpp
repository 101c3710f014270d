// What the solver promises of every flow.

#include <gmock/gmock.h>

#include <limits>

#include "core/error.h"
#include "fluid/point_exchange.h"
#include "tests/fluid/flow_support.h"
#include "tests/support/allocations.h"
#include "tests/support/backends.h"

namespace bough::test {
namespace {

class AnyFlow : public OnEachBackend {};
BOUGH_TEST_ON_EACH_BACKEND(AnyFlow);

constexpr Side wall{SideKind::wall};
constexpr Side ambient{SideKind::ambient};
constexpr Side outlet{SideKind::outlet};

// A gusty tunnel with a cloud of drag points in it, which runs every kernel.
class DraggedFlow {
 public:
  DraggedFlow(Backend backend, Extent cells)
      : flow_(backend, {.grid = {cells, 0.7}}, gusty_wind()), exchange_(flow_, {{}, cells}, 0, points) {
    for (int n = 0; n < points; ++n)
      exchange_.crossing().places[n] = Vec3{4 + 0.002 * n, 3 + 0.3 * (n % 11), 0.4 * (n % 13)}.as<float>();
  }

  void run(int steps) {
    for (int n = 0; n < steps; ++n) {
      exchange_.sample();
      for (PointValues& value : std::span(exchange_.crossing().values, points))
        value = {-0.1F * value[0], -0.1F * value[1], -0.1F * value[2], 1};
      exchange_.spread();
      flow_.step(flow_.stable_step(), &exchange_.force());
    }
  }

  std::vector<float> velocity_after(int steps) {
    run(steps);
    return Snapshot(flow_).values();
  }

 private:
  static constexpr int points = 2000;
  Flow flow_;
  PointExchange exchange_;
};

TEST_P(AnyFlow, DivergenceIsAtRoundingLevelForEveryKindOfSide) {
  const std::vector<Sides> boxes{wind_tunnel_sides,
                                 periodic_sides,
                                 {slip, slip, slip, slip, slip, slip},
                                 {wall, wall, wall, wall, wall, {SideKind::wall, {10, 0, 0}}},
                                 {periodic, periodic, wall, slip, slip, wall},
                                 {ambient, outlet, periodic, periodic, wall, ambient},
                                 {ambient, outlet, slip, slip, slip, slip}};
  for (std::size_t box = 0; box < boxes.size(); ++box) {
    for (const Grid& grid : {Grid{{20, 14, 9}, 2}, Grid{{6, 36, 2}, 2}, Grid{{2, 2, 1}, 2},
                             Grid{{20, 14, 12}, 2, {}, {0.25, 2, 1.15}}}) {
      Flow flow(backend(), {.grid = grid, .sides = boxes[box]}, gusty_wind());
      stir(flow, 5, {10, 0, 0});
      for (int step = 0; step < 3; ++step) {
        flow.step(min(flow.stable_step(), 0.1));
        // Floats near 10 m/s are 1e-6 apart, and a cell has six faces.
        EXPECT_LT(Snapshot(flow).largest_outflow(), 1e-5) << "box " << box << ", nz " << grid.cells.nz;
      }
    }
  }
}

TEST_P(AnyFlow, ProjectionRemovesAGradientAndNothingElse) {
  const auto vortices = [](const Vec3& p) {
    return Vec3{std::sin(p.x) * std::cos(p.z), 1, -std::cos(p.x) * std::sin(p.z)};
  };
  const auto gradient = [](const Vec3& p) {
    const Vec3 c{std::cos(p.x), std::cos(p.y), std::cos(p.z)};
    return Vec3{std::sin(p.x) * c.y * c.z, c.x * std::sin(p.y) * c.z, c.x * c.y * std::sin(p.z)};
  };
  const Sides sides{slip, slip, periodic, periodic, slip, slip};
  Flow flow(backend(), plain_settings({{10, 20, 10}, pi / 10}, sides, 0), still_air());
  flow.assign([&](const Vec3& position) { return vortices(position) + gradient(position); });
  EXPECT_LT(Snapshot(flow).largest_error(vortices), 2e-6);
}

TEST_P(AnyFlow, StillAirStaysStill) {
  Flow flow(backend(), {.grid = {{8, 6, 5}}}, still_air());
  flow.step(1);
  EXPECT_EQ(Snapshot(flow).kinetic_energy(), 0);
  EXPECT_GT(flow.stable_step(), 1000);
}

TEST_P(AnyFlow, NanThrowsDivergence) {
  Flow flow(backend(), {.grid = {{8, 6, 5}}}, steady_wind(5));
  flow.assign([](const Vec3& p) {
    return Vec3{p == Vec3{3, 2.5, 1.5} ? std::numeric_limits<double>::quiet_NaN() : 5};
  });
  EXPECT_THROW(flow.stable_step(), Divergence);
}

TEST_P(AnyFlow, BlowUpThrowsDivergence) {
  Flow flow(backend(), {.grid = {{8, 6, 5}}}, gusty_wind());
  const double too_long = 5 * flow.stable_step();
  for (int n = 0; n < 10; ++n) flow.step(too_long);
  EXPECT_THROW(flow.stable_step(), Divergence);
}

TEST_P(AnyFlow, StepAllocatesNothing) {
  const ThreadCount threads(2);
  DraggedFlow flow(backend(), {24, 20, 12});
  flow.run(12);  // until a GPU has a graph for each kind of step
  EXPECT_EQ(allocations_during([&] { flow.run(3); }), 0);
}

TEST_P(AnyFlow, BytesForPredictsTheMemoryTaken) {
  for (const Extent cells : {Extent{96, 96, 60}, Extent{40, 36, 20}}) {
    const std::size_t before = buffer_bytes_in_use();
    const Flow flow(backend(), {.grid = {cells, 0.25}}, gusty_wind());
    const auto taken = static_cast<double>(buffer_bytes_in_use() - before);
    const auto predicted = static_cast<double>(Flow::bytes_for(backend(), cells));
    EXPECT_LE(taken, predicted);
    EXPECT_GT(taken, 0.9 * predicted);
  }
  constexpr Extent typical{96, 96, 60};
  EXPECT_LT(Flow::bytes_for(backend(), typical), 120 * typical.count());
}

TEST(AnyFlowOnCpu, IsTheSameToTheBitOnOneTwoAndThreeThreads) {
  const auto velocity_on = [](int threads) {
    const ThreadCount count(threads);
    return DraggedFlow(Backend::cpu, {50, 70, 31}).velocity_after(4);
  };
  const std::vector<float> alone = velocity_on(1);
  EXPECT_TRUE(velocity_on(2) == alone);
  EXPECT_TRUE(velocity_on(3) == alone);
}

// Not to the bit: the back ends fuse different multiplications and additions.
TEST(AnyFlowOnCuda, AgreesWithTheCpu) {
  if (const auto reason = cuda::why_unavailable()) GTEST_SKIP() << *reason;
  constexpr Extent cells{36, 20, 13};
  EXPECT_THAT(
      DraggedFlow(Backend::cuda, cells).velocity_after(20),
      testing::Pointwise(testing::FloatNear(1e-4F), DraggedFlow(Backend::cpu, cells).velocity_after(20)));
}

TEST(FlowSettings, SidesThatCannotBeSolvedAreRefused) {
  const std::vector<Sides> boxes{{periodic, slip, slip, slip, slip, slip},
                                 {slip, slip, slip, slip, periodic, periodic},
                                 {outlet, ambient, slip, slip, slip, slip},
                                 {ambient, slip, slip, slip, slip, slip}};
  for (const Sides& sides : boxes) {
    EXPECT_THROW(Flow(Backend::cpu, {.grid = {{4, 4, 4}}, .sides = sides}, still_air()),
                 std::invalid_argument);
  }
}

}  // namespace
}  // namespace bough::test
