#include "fluid/gust_volume.h"

#include <cmath>

#include "core/random.h"
#include "tests/fluid/flow_support.h"
#include "tests/support/backends.h"

namespace bough::test {
namespace {

class Inflows : public OnEachBackend {};
BOUGH_TEST_ON_EACH_BACKEND(Inflows);

TEST_P(Inflows, MatchTheDirectSumOfModesAtAnyTime) {
  const Wind wind = gusty_wind();
  const Grid grid{{6, 4, 5}, 0.5, {-3, 7, 0}};
  const Band resolved{.shortest = shortest_resolved_gust * grid.cell_size};
  Inflow inflow(backend(), wind, grid);
  const Velocity velocity(backend(), grid.cells);
  // Small steps, a leap, a step back, and a time at which floats would have lost the phase.
  for (const double time : {-0.02, 0.013, 0.11, 7.0, 6.93, 1e6}) {
    parallel_for(backend(), grid.cells, FillWithInflow{inflow.at(time), velocity.view()});
    for (int c = 0; c < 3; ++c) {
      const Field field = velocity[c].copy_to_host();
      for_each_cell(grid.cells, [&](Index3 cell) {
        const Vec3 position = grid.face_position(c, cell);
        const Vec3 expected = Vec3{wind.mean_speed(position.z)} + wind.gust(position, time, resolved);
        // 2 % of the gusts' deviation: a cubic is 12 % out for the shortest of them.
        ASSERT_NEAR(field.view()(cell), expected[c], 0.04) << "component " << c << " at " << time << " s";
      });
    }
  }
}

// The sides read the gusts through copies of their own, which must follow the ring as it turns.
TEST_P(Inflows, CrossTheOpenSidesOfAFlow) {
  const Wind wind = gusty_wind();
  const Grid grid{{6, 4, 5}, 0.5, {-3, 7, 0}};
  Flow flow(backend(), {.grid = grid}, wind);
  Inflow inflow(Backend::cpu, wind, grid);
  for (int step = 1; step <= 20; ++step) {
    run_until(flow, 0.07 * step);
    const InflowView expected = inflow.at(flow.time());
    const Snapshot velocity(flow);
    for_each_cell(grid.cells, [&](Index3 cell) {
      for (const auto& [axis, face] : {std::pair{0, 0}, {1, 0}, {1, grid.cells.ny}, {2, grid.cells.nz}}) {
        Index3 on_side = cell;
        on_side[axis] = face;
        ASSERT_NEAR(velocity(axis, on_side), expected(axis, on_side), 1e-5) << "step " << step;
      }
    });
  }
}

TEST(GustVolume, InterpolationKeepsTheEnergyOfItsBand) {
  const Wind wind = gusty_wind();
  const Band band{1, 3};
  const GustVolume::Lattice lattice{{-5, 2, 1}, 0.25, {40, 30, 20}, GustVolume::Layout::interpolated};
  GustVolume volume(Backend::cpu, wind, band, lattice);
  Random random(1);
  double exact_energy = 0;
  double energy = 0;
  double error = 0;
  for (int n = 0; n < 2000; ++n) {
    const double time = 0.01 * n;
    volume.move_to(time);
    const Vec3 place{random.uniform(0, 39), random.uniform(0, 29), random.uniform(0, 19)};
    const Vec3 exact = wind.gust(lattice.origin + lattice.spacing * place, time, band);
    const Vec3 gust = GustCell::at(volume.ring(), place.as<float>()).read(volume.ring()).as<double>();
    exact_energy += dot(exact, exact);
    energy += dot(gust, gust);
    error += dot(gust - exact, gust - exact);
  }
  EXPECT_NEAR(energy / exact_energy, 1, 0.02);
  EXPECT_LT(std::sqrt(error / exact_energy), 0.1);
}

TEST(GustVolume, HoldsZerosInASteadyWind) {
  GustVolume volume(Backend::cpu, steady_wind(10), {}, {{}, 1, {3, 3, 3}, GustVolume::Layout::interpolated});
  volume.move_to(5);
  EXPECT_TRUE(volume.empty());
  EXPECT_EQ(GustCell::at(volume.ring(), {1.5F, 1.5F, 1.5F}).read(volume.ring()), Vec3f{});
}

}  // namespace
}  // namespace bough::test
