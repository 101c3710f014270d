// Closed boxes whose answers are known.

#include <cmath>

#include "sim/validation/flow_tools.h"
#include "tests/fluid/flow_support.h"
#include "tests/support/backends.h"

namespace bough::test {
namespace {

class KnownFlow : public OnEachBackend {};
BOUGH_TEST_ON_EACH_BACKEND(KnownFlow);

// `bough validate` checks the orders on one back end. This checks the error's size on each.
TEST_P(KnownFlow, PlaneVorticesErrOnlyAsCentralDifferencesMust) {
  for (const PlaneVortices& vortices : {PlaneVortices{0, 1, 1},
                                        {1, 0, 1},
                                        {0, 2, 1},
                                        {1, 2, 1},
                                        {.a = 0, .b = 1, .drift = -1, .upwind = true}}) {
    // They carry a wave too slowly by (k h)^2 / 6.
    EXPECT_LT(vortices.error(backend(), 32), 1.1 * square(2 * pi / 32) / 6)
        << "axes " << vortices.a << vortices.b;
  }
}

TEST_P(KnownFlow, SubgridModelDrainsEnergyAtVremansRate) {
  constexpr int cells = 48;
  for (const auto& [a, b] : {std::pair{0, 1}, {0, 2}, {1, 2}}) {
    const PlaneVortices vortices{a, b, 0, 0};
    FlowSettings settings = plain_settings(vortices.grid(cells), periodic_sides, 0);
    settings.subgrid_model = true;
    Flow flow(backend(), settings, still_air());
    flow.assign([&](const Vec3& position) { return vortices(position, 0); });
    const double before = Snapshot(flow).kinetic_energy();
    run_until(flow, 0.2);

    // The mean of 2 nu S:S, with nu = 0.07 h^2 |det grad u| / |grad u| in a plane flow.
    double rate = 0;
    for_each_cell({200, 200}, [&](Index3 n) {
      const double strain = square(std::cos((n.x + 0.5) * pi / 200) * std::cos((n.y + 0.5) * pi / 200));
      const double spin = square(std::sin((n.x + 0.5) * pi / 200) * std::sin((n.y + 0.5) * pi / 200));
      const double viscosity =
          0.07 * square(2 * pi / cells) * std::abs(strain - spin) / std::sqrt(2 * (strain + spin));
      rate += 4 * viscosity * strain / square(200);
    });
    EXPECT_NEAR((before - Snapshot(flow).kinetic_energy()) / 0.2 / rate, 1, 0.02);
  }
}

TEST_P(KnownFlow, MovingWallsDragTheAirIntoCouetteFlow) {
  const Side resting{SideKind::wall};
  const Vec3 lid{1, -0.5, 0};
  const Sides sides{periodic, periodic, periodic, periodic, resting, {SideKind::wall, lid}};
  Flow flow(backend(), plain_settings({{2, 2, 4}, 0.25}, sides, 1), still_air());
  run_until(flow, 1.2);
  EXPECT_LT(Snapshot(flow).largest_error([&](const Vec3& position) { return position.z * lid; }), 1e-4);
  EXPECT_LT(norm(Snapshot(flow).at({0.25, 0.25, 1}) - lid), 1e-4);
}

TEST_P(KnownFlow, AdvectionLosesEnergyOnlyThroughTheTimeStep) {
  const auto lost_share = [&](int steps) {
    Flow flow(backend(), plain_settings({{12, 10, 7}}, periodic_sides, 0), still_air());
    stir(flow, 1);
    const double before = Snapshot(flow).kinetic_energy();
    for (int n = 0; n < steps; ++n) flow.step(2.0 / steps);
    return 1 - Snapshot(flow).kinetic_energy() / before;
  };
  const double lost = lost_share(20);
  EXPECT_LT(lost, 1e-4);
  EXPECT_NEAR(std::log2(lost_share(10) / lost), 3, 0.2);
}

TEST_P(KnownFlow, MomentumIsConservedWithEveryModelOn) {
  Flow flow(backend(), {.grid = {{12, 10, 7}}, .sides = periodic_sides, .rough_ground = false}, still_air());
  stir(flow, 1, {2, -1, 0});
  const Snapshot before(flow);
  run_until(flow, 5);
  const Snapshot after(flow);
  EXPECT_LT(norm(after.mean() - before.mean()), 1e-6);
  EXPECT_LT(after.kinetic_energy(), before.kinetic_energy() - 0.05);
}

TEST_P(KnownFlow, RoughGroundBrakesByTheLogLaw) {
  const Vec3 wind{3, -4, 0};
  Flow flow(backend(), {.grid = {{4, 4, 4}, 2}, .sides = periodic_sides}, Wind({.roughness_length = 0.1}));
  flow.assign([&](const Vec3&) { return wind; });
  flow.step(0.01);
  const double friction_speed = 0.4 * 5 / std::log(1 + 1 / 0.1);
  const Vec3 expected = -square(friction_speed) * 0.01 / 8 * normalized(wind);
  EXPECT_LT(norm(Snapshot(flow).mean() - wind - expected), 0.01 * norm(expected));
}

}  // namespace
}  // namespace bough::test
