#include "tests/fluid/flow_support.h"
#include "tests/support/allocations.h"
#include "tests/support/backends.h"
#include "tests/support/scenes.h"
#include "tests/support/trees.h"

namespace bough {
namespace {

using test::relative_error;
using test::scene_of;
using test::small_experiment;

class Coupled : public test::OnEachBackend {};
BOUGH_TEST_ON_EACH_BACKEND(Coupled);

std::vector<std::string> steady(std::vector<std::string> settings) {
  settings.insert(settings.begin(), {"wind.profile=uniform", "wind.turbulence_intensity=0"});
  return settings;
}

// Of every segment's end, ten times a second.
std::vector<Vec3> motion_of(const Scene& scene, Backend backend = Backend::cpu) {
  Observation observation{10, {}, false};
  for (const Stand& stand : scene.stands) {
    std::vector<int>& ends = observation.stands.emplace_back().tips;
    ends.resize(stand.tree.skeleton.size());
    std::iota(ends.begin(), ends.end(), 0);
  }
  std::vector<Vec3> motion;
  Simulation(scene, backend, observation).run_to_end([&](const Observed& observed) {
    for (const StandReading& stand : observed.stands) {
      for (const Vec3f& end : stand.displacement.first(observed.frame < 0 ? 0 : stand.displacement.size()))
        motion.push_back(end.as<double>());
    }
  });
  return motion;
}

std::string with_second_tree() {
  return std::string(small_experiment) + "[[tree]]\nspecies = 'sapling'\nseed = 2\nposition = [2, 1.5, 0]\n";
}

// With periodic sides and no friction, only the trees can change the air's horizontal momentum.
TEST_P(Coupled, TheAirLosesTheImpulseThatTheTreesGain) {
  Scene scene = scene_of(with_second_tree(), steady({"wind.heading_deg=30", "run.spin_up=0"}));
  FlowSettings flow = scene.air.flow.value_or(FlowSettings{});
  flow.sides = test::periodic_sides;
  flow.rough_ground = false;
  scene.air.flow = flow;
  Simulation simulation(scene, backend(), test::every_step_of(scene));
  const auto air_momentum = [&] {
    const Vec3 size = flow.grid.size();
    const double mass = scene.experiment.wind.air_density * size.x * size.y * size.z;
    return mass * scene.air.to_tunnel.inverse()(test::Snapshot(*simulation.flow()).mean());
  };

  const Vec3 before = air_momentum();
  Vec3 gained;
  for (const Vec3& drag : test::drags_of(simulation, scene)) gained += scene.timing.dt * drag;
  const Vec3 lost = before - air_momentum();
  ASSERT_GT(norm(gained), 10);
  EXPECT_NEAR(lost.x, gained.x, 1e-5 * norm(gained));
  EXPECT_NEAR(lost.y, gained.y, 1e-5 * norm(gained));
}

TEST_P(Coupled, AWakeFormsOnlyIfTheTreesPushBack) {
  const auto speed_behind = [&](const char* coupling) {
    const Scene scene = scene_of(small_experiment, steady({coupling, "record.probes=[3, 0, 2.2]"}));
    Simulation simulation(scene, backend());
    simulation.run_to_end();
    std::array<Vec3f, 1> wind;
    simulation.read_probes(simulation.time(), wind);
    return wind[0].x;
  };
  EXPECT_LT(speed_behind("fluid.coupling=two_way"), 0.9 * 5);
  EXPECT_NEAR(speed_behind("fluid.coupling=one_way"), 5, 1e-3);
  EXPECT_EQ(speed_behind("fluid.coupling=off"), 5);
}

TEST_P(Coupled, ATreeInStillAirStaysStillAndSoDoesTheAir) {
  const Scene scene = scene_of(small_experiment, {"wind.speed=0"});
  Simulation simulation(scene, backend());
  simulation.run_to_end();
  for (const SegmentPose& segment : simulation.stand(0).pose()) ASSERT_LT(norm(segment.end), 1e-12);
  EXPECT_LT(test::Snapshot(*simulation.flow()).kinetic_energy(), 1e-24);
}

// An explicit exchange would take many times a cell's momentum in one step, and blow up.
TEST_P(Coupled, VeryDenseFoliageStaysStableAndDragsLikeASolidBody) {
  const Scene scene =
      scene_of(small_experiment,
               steady({"tree.leaf_area=2000", "tree.leaf_mass_per_area=0", "tree.youngs_modulus=1e13"}));
  Simulation simulation(scene, backend());
  simulation.run_to_end();
  const Vec3 size = bounds_of(scene.stands[0].tree.skeleton).size();
  const double drag_coefficient = simulation.stand(0).drag().x / (1.225 / 2 * square(5) * size.y * size.z);
  EXPECT_GT(drag_coefficient, 0.4);
  EXPECT_LT(drag_coefficient, 2);
}

TEST_P(Coupled, AgreesWithTheCpu) {
  const Scene scene = scene_of(with_second_tree());
  const std::vector<Vec3> motion = motion_of(scene, backend());
  const test::ThreadCount threads(3);
  // A GPU rounds differently, and the wake amplifies that.
  EXPECT_LE(relative_error(motion, motion_of(scene)), backend() == Backend::cpu ? 0 : 1e-4);
}

TEST_P(Coupled, AProbeBehindTheBoxIsInTheWake) {
  const Scene scene = scene_of(
      small_experiment, steady({"record.probes=[20, 0, 2.2]", "record.outer_probes=true", "run.spin_up=5"}));
  ASSERT_TRUE(scene.air.outer_flow);
  Simulation simulation(scene, backend());
  simulation.run_to_end();
  Vec3f wind;
  simulation.read_probes(simulation.time(), {&wind, 1});
  const double speed = scene.air.wind.settings().speed;
  EXPECT_NEAR(wind.x / speed, 0.85, 0.145);
}

TEST(Coupling, AStepAllocatesNothing) {
  for (const char* coupling : {"fluid.coupling=two_way", "fluid.coupling=one_way", "fluid.coupling=off"}) {
    const Scene scene = scene_of(with_second_tree(), {coupling, "record.probes=[1, 0, 2]"});
    Simulation simulation(scene, Backend::cpu, observation_for(scene.stands, {.rate = 25}));
    simulation.advance(0);
    std::array<Vec3f, 1> wind;
    const auto finish = [&] {
      simulation.run_to_end();
      simulation.read_probes(simulation.time(), wind);
    };
    EXPECT_EQ(test::allocations_during(finish), 0) << coupling;
  }
}

TEST(Coupling, TurningTheWindAndTheTreeTogetherTurnsTheMotion) {
  for (const char* coupling : {"fluid.coupling=two_way", "fluid.coupling=off"}) {
    std::vector<Vec3> expected = motion_of(scene_of(small_experiment, {coupling}));
    for (Vec3& displacement : expected) displacement = Yaw<double>::by(radians(130))(displacement);
    const Scene turned = scene_of(small_experiment, {coupling, "wind.heading_deg=130", "tree.yaw_deg=130"});
    EXPECT_LT(relative_error(motion_of(turned), expected), 1e-3) << coupling;
  }
}

TEST(Coupling, ATreeAtMapCoordinatesMovesAsAtTheOrigin) {
  const Scene far = scene_of(small_experiment, steady({"tree.position=[512000.25, 6200000.5, 0]"}));
  EXPECT_LT(relative_error(motion_of(far), motion_of(scene_of(small_experiment, steady({})))), 1e-3);
}

// Weak gusts in a uniform wind travel unchanged, so the solver's part and the added part must make the whole.
// No gusts at all would err by `gusts`, and the wrong ones by more.
TEST(Coupling, WithoutPushingBackTheSolverBringsWeakGustsUndisturbed) {
  const auto motion = [](const char* coupling, const char* intensity) {
    return motion_of(scene_of(small_experiment, steady({coupling, intensity})));
  };
  const std::vector<Vec3> undisturbed = motion("fluid.coupling=off", "wind.turbulence_intensity=0.02");
  const double gusts =
      relative_error(motion("fluid.coupling=off", "wind.turbulence_intensity=0"), undisturbed);
  EXPECT_LT(relative_error(motion("fluid.coupling=one_way", "wind.turbulence_intensity=0.02"), undisturbed),
            gusts / 2);
}

TEST(Coupling, ATreeSheltersTheOneBehindIt) {
  const Scene scene =
      scene_of(std::string(small_experiment) + "[[tree]]\nspecies = 'sapling'\nposition = [3, 0, 0]\n",
               steady({"tree.leaf_drag_coefficient=0.27"}));
  Simulation simulation(scene, Backend::cpu);
  simulation.run_to_end();
  EXPECT_LT(simulation.stand(1).drag().x, 0.85 * simulation.stand(0).drag().x);
}

TEST(Coupling, ATreeThatTheAirCannotFeelCostsItNoSteps) {
  const auto cost = [](const char* tree) {
    const Scene scene = scene_of(
        std::string("run = {spin_up = 0, duration = 4}\nfluid = {cell_size = 20, size = [400, 200, 100]}\n") +
        tree);
    Simulation simulation(scene, Backend::cpu);
    simulation.run_to_end();
    return simulation.fluid_steps() * (scene.air.empty_flow ? 2 : 1);
  };
  EXPECT_EQ(cost("tree = {species = 'pole', height = 1}"), cost(""));
  EXPECT_GT(cost("tree = {species = 'oak'}"), 2 * cost(""));
}

TEST(AmbientWind, MatchesTheExactSumOfTheGusts) {
  const Scene scene = scene_of(small_experiment, {"fluid.coupling=off", "wind.heading_deg=70"});
  const Tree& tree = scene.stands[0].tree;
  const Trees trees(scene.stands, scene.timing.dt, scene.air.density, Backend::cpu);
  AmbientWind ambient(scene.air, scene.stands, trees, Backend::cpu, nullptr, 0);
  std::vector<Vec3> read;
  std::vector<Vec3> exact;
  for (int n = 0; n < 200; ++n) {
    const double time = 0.37 * n;
    const Vec3 position = tree.skeleton[(7 * n + 20) % tree.skeleton.size()].end;
    ambient.move_to(time + 0.02);
    ambient.reader(0, {}, time)
        .read(
            AllLanes{}, [&](int /*lane*/) { return position.as<float>(); },
            [&](int lane, const GustReader::Reading& reading) {
              if (lane > 0) return;
              EXPECT_NEAR(reading.profile, scene.air.wind.profile_scale(position.z), 0.01);
              read.push_back(scene.air.to_tunnel(reading.gust.as<double>()));
            });
    exact.push_back(scene.air.wind.gust(scene.air.to_tunnel(position), time));
  }
  EXPECT_LT(relative_error(read, exact), 0.25);
}

}  // namespace
}  // namespace bough
