#include "sim/scene/air.h"
#include "sim/step/tunnel.h"
#include "tests/support/backends.h"
#include "tests/support/scenes.h"

namespace bough {
namespace {

TEST(WindVolume, ASolidRotationIsReadExactlyAndHasTwiceItsRateAsVorticity) {
  const Vec3 angular_velocity{0.3, -0.4, 1.2};  // rad/s, in the tunnel's axes
  WindVolume volume{{{6, 5, 4}, 0.5, {-1, -2, 0}}, Yaw<double>::by(0.8)};
  for (int n = 0; n < 6 * 5 * 4; ++n) {
    const Vec3 middle =
        volume.grid.origin + 0.5 * (Index3{n % 6, n / 6 % 5, n / 30}.as<double>() + Vec3{0.5, 0.5, 0.5});
    volume.velocity.push_back(volume.to_world(cross(angular_velocity, middle)).as<float>());
  }
  for (const Vec3& place : {Vec3{0.1, -0.9, 1.1}, Vec3{-0.75, -1.75, 0.25}, Vec3{1.75, 0.25, 1.75}}) {
    EXPECT_LT(norm(volume.at(place).as<double>() - volume.to_world(cross(angular_velocity, place))), 1e-6);
    EXPECT_NEAR(volume.vorticity_at(place), 2 * norm(angular_velocity), 1e-5);
  }
  EXPECT_EQ(volume.at({100, 100, 100}), volume.velocity.back());
}

class Volumes : public test::OnEachBackend {
 protected:
  static AirSampler sampler_of_wake(const Scene& scene, std::int64_t most_cells) {
    return {
        scene.air, backend(), outline_of(scene.experiment, scene.stands, scene.land).wake, {}, most_cells};
  }
};

TEST_P(Volumes, OfAnEmptyTunnelHoldItsProfileInWorldAxes) {
  for (const char* coupling : {"fluid.coupling=one_way", "fluid.coupling=off"}) {
    const Scene scene = test::scene_of(test::small_experiment,
                                       {coupling, "wind.turbulence_intensity=0", "wind.heading_deg=90"});
    const Simulation simulation(scene, backend());
    for (const std::int64_t most_cells : {1'000'000, 500}) {
      const WindVolume volume = sampler_of_wake(scene, most_cells).at(simulation.time(), simulation.flow());
      EXPECT_LE(volume.grid.cells.count(), most_cells);
      const double height = volume.grid.origin.z + 2.5 * volume.grid.cell_size;
      EXPECT_LT(
          norm(volume.at({1, 0.3, height}).as<double>() - Vec3{0, scene.air.wind.mean_speed(height), 0}),
          0.01);
    }
  }
}

TEST_P(Volumes, KeepTheWakeWhenASimulationGoesOnInAnotherScene) {
  const Scene scene = test::scene_of(test::small_experiment, {"wind.turbulence_intensity=0"});
  Simulation simulation(scene, backend());
  simulation.run_to_end();
  const Scene stiffer =
      test::scene_of(test::small_experiment, {"wind.turbulence_intensity=0", "tree.youngs_modulus=2e10"});
  const Simulation next(stiffer, backend(), {}, &simulation);
  AirSampler sampler = sampler_of_wake(scene, 1 << 20);
  const Vec3f wake = sampler.at(simulation.time(), simulation.flow()).at({2, 0, 2});
  EXPECT_LT(norm(wake), 0.9 * scene.air.wind.mean_speed(2));
  EXPECT_EQ(next.time(), simulation.time());
  // It is interpolated, since the new grid may differ.
  EXPECT_LT(norm(sampler.at(next.time(), next.flow()).at({2, 0, 2}) - wake), 0.01 * norm(wake));
}

BOUGH_TEST_ON_EACH_BACKEND(Volumes);

}  // namespace
}  // namespace bough
