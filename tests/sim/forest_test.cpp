#include <numeric>

#include "sim/tree/tree.h"
#include "tests/fluid/flow_support.h"
#include "tests/support/allocations.h"
#include "tests/support/backends.h"
#include "tests/support/scenes.h"
#include "tests/support/trees.h"

namespace bough {
namespace {

// Eighteen saplings, which is more than one batch.
constexpr std::string_view thicket = R"(
[run]
duration = 2.0
spin_up = 1.0
[wind]
speed = 5.0
reference_height = 3.0
length_scale = 5.0
[fluid]
cell_size = 0.75
size = [36.0, 12.0, 12.0]
[[tree]]
species = "sapling"
segment_budget = 40
[[scatter]]
cell_size = 2.0
bounds = [[-6, -3, -5], [6, 3, 5]]
scale = [0.7, 1.2]
lean_deg = 8.0
)";

std::string thicket_on_a_knoll() { return std::string(thicket) + "[[shape]]\nsize = [16, 10, 2]\n"; }

std::vector<Vec3> drags_in(const Simulation& simulation) {
  std::vector<Vec3> drags;
  drags.reserve(simulation.stand(0).copies().size());
  for (std::size_t n = 0; n < simulation.stand(0).copies().size(); ++n)
    drags.push_back(simulation.stand(0).drag(simulation.local_of(0, n)));
  return drags;
}

std::vector<Vec3> last_drags(const Scene& scene, Backend backend = Backend::cpu) {
  Simulation simulation(scene, backend);
  simulation.run_to_end();
  return drags_in(simulation);
}

// The tree that a copy stands for, built on its own.
Tree built_as(const Placement& copy, const Tree& model, double gravity) {
  Skeleton skeleton = model.skeleton;
  for (Cylinder& cylinder : skeleton) {
    cylinder.start = copy.placed(cylinder.start);
    cylinder.end = copy.placed(cylinder.end);
    cylinder.radius *= copy.scale * copy.girth;
    cylinder.given_section_modulus *= std::pow(copy.scale * copy.girth, 3);
    cylinder.twig_area *= square(copy.scale) * copy.girth;
    cylinder.twig_volume *= copy.scale * square(copy.scale * copy.girth);
  }
  Foliage foliage = model.foliage;
  foliage.area *= square(copy.scale * copy.girth);
  foliage.mass_per_area *= copy.scale;
  foliage.stirring_depth *= copy.scale;
  return make_tree("built", skeleton, model.wood, foliage, gravity);
}

void expect_copies_to_move_as_if_built(const Stand& stand, double gravity, double bound) {
  constexpr Vec3 wind{4, 3, 0};
  const Pull pull{5, {3, -8, 1}, 0.4};
  StandDynamics copies(stand.tree, stand.copies, {1.0 / 120});
  copies.set_uniform_wind(wind);
  for (std::size_t n = 0; n < stand.copies.size(); ++n) copies.set_pull(n, pull);
  copies.step(84);
  for (std::size_t n = 0; n < stand.copies.size(); ++n) {
    const Tree tree = built_as(stand.copies[n], stand.tree, gravity);
    StandDynamics alone(tree, {1.0 / 120});
    alone.set_uniform_wind(wind);
    alone.set_pull(0, pull);
    alone.step(84);
    std::vector<Vec3> moved;
    std::vector<Vec3> expected;
    for (const SegmentPose& segment : copies.pose(n))
      moved.push_back(stand.copies[n].placed(segment.end.as<double>()));
    for (const SegmentPose& segment : alone.pose()) expected.push_back(segment.end.as<double>());
    EXPECT_LT(test::relative_error(moved, expected), bound) << "copy " << n;
    EXPECT_LT(norm(copies.drag(n) - alone.drag()), bound * norm(alone.drag()));
    EXPECT_LT(norm(copies.base_moment(n) - alone.base_moment()), bound * norm(alone.base_moment()));
    EXPECT_NEAR(copies.peak_stress_ratios(n)[1].bend / alone.peak_stress_ratios()[1].bend, 1, bound);
  }
}

TEST(Forest, EachCopyMovesAsItsTreeWouldIfBuiltAndSteppedAlone) {
  const Scene scene = test::scene_of(thicket, {"fluid.coupling=off", "scatter.lean_deg=0"});
  ASSERT_EQ(scene.stands.front().copies.size(), 18);
  expect_copies_to_move_as_if_built(scene.stands.front(), 9.81, 0.01);
}

// Gravity changes a larger tree's sway, to which its damping is tuned. Without it, only rounding is left.
TEST(Forest, WeightlessCopiesOfAnyLeanAndSizeDoSoToRounding) {
  expect_copies_to_move_as_if_built(
      test::scene_of(thicket, {"fluid.coupling=off", "run.gravity=0"}).stands.front(), 0, 1e-4);
}

// All that is left out is the wood's inertia about its own axis.
TEST(Forest, ACopyOfAnotherGirthMovesAsAStouterOrSlendererTreeWould) {
  Stand stand = test::scene_of(thicket, {"fluid.coupling=off", "run.gravity=0"}).stands.front();
  for (std::size_t n = 0; n < stand.copies.size(); ++n)
    stand.copies[n].girth = 0.8 + 0.025 * static_cast<double>(n);
  expect_copies_to_move_as_if_built(stand, 0, 1e-3);
}

class Wooded : public test::OnEachBackend {};
BOUGH_TEST_ON_EACH_BACKEND(Wooded);

// The crowns reach across the periodic sides, and nothing but they can change the air's momentum.
Scene frictionless_canopy(const std::string& coupling, const std::string& duration) {
  Scene scene =
      test::scene_of(thicket, {"fluid.sides=periodic", "fluid.size=[12,6,12]", "wind.profile=uniform",
                               "wind.turbulence_intensity=0", "run.spin_up=0", "fluid.coupling=" + coupling,
                               "run.duration=" + duration});
  FlowSettings flow = scene.air.flow.value_or(FlowSettings{});
  flow.rough_ground = flow.pumped = false;
  scene.air.flow = flow;
  return scene;
}

void expect_air_to_lose_what_the_canopy_gains(Simulation& simulation, const Scene& scene) {
  const auto air_momentum = [&] {
    const auto [x, y, z] = simulation.flow()->grid().size();
    return scene.experiment.wind.air_density * x * y * z * test::Snapshot(*simulation.flow()).mean();
  };
  const Vec3 before = air_momentum();
  Vec3 gained;
  for (const Vec3& drag : test::drags_of(simulation, scene)) gained += scene.timing.dt * drag;
  const Vec3 lost = before - air_momentum();
  ASSERT_GT(gained.x, 100);
  EXPECT_NEAR(lost.x, gained.x, 1e-4 * gained.x);
  EXPECT_NEAR(lost.y, gained.y, 1e-4 * gained.x);
}

TEST_P(Wooded, TheAirLosesTheImpulseThatAnEndlessCanopyGains) {
  const Scene scene = frictionless_canopy("two_way", "1");
  Simulation simulation(scene, backend(), test::every_step_of(scene));
  expect_air_to_lose_what_the_canopy_gains(simulation, scene);
}

TEST(Forest, PushesBackNoDragFromBeforeTheCouplingBecameTwoWay) {
  const Scene one_way = frictionless_canopy("one_way", "1");
  Simulation earlier(one_way, Backend::cpu);
  earlier.run_to_end();
  const Scene two_way = frictionless_canopy("two_way", "2");
  Simulation simulation(two_way, Backend::cpu, test::every_step_of(two_way), &earlier);
  expect_air_to_lose_what_the_canopy_gains(simulation, two_way);
}

TEST_P(Wooded, AnEndlessCanopyKeepsItsFlowAndIsCalmerWithin) {
  const Scene scene =
      test::scene_of(thicket, {"fluid.sides=periodic", "fluid.size=[12,6,12]", "wind.profile=uniform",
                               "wind.turbulence_intensity=0", "run.duration=10"});
  Simulation simulation(scene, backend());
  simulation.run_to_end();
  const test::Snapshot flow(*simulation.flow());
  EXPECT_NEAR(flow.mean().x, 5, 0.05);
  EXPECT_LT(flow.at({0, 0, 1.5}).x, 0.5 * flow.at({0, 0, 10}).x);
}

TEST_P(Wooded, OnAHillItAgreesWithTheCpu) {
  const Scene scene = test::scene_of(thicket_on_a_knoll());
  const std::vector<Vec3> drags = last_drags(scene, backend());
  const test::ThreadCount threads(3);
  EXPECT_LE(test::relative_error(drags, last_drags(scene)), backend() == Backend::cpu ? 0 : 1e-3);
}

TEST(Forest, TheLastRowFeelsLessDragThanTheFirstOnlyIfTheyPushBack) {
  const auto last_over_first = [](const char* coupling) {
    const std::vector<Vec3> drags =
        last_drags(test::scene_of(thicket, {coupling, "wind.turbulence_intensity=0", "run.duration=8",
                                            "scatter.scale=1", "scatter.yaw_deg=0", "scatter.lean_deg=0"}));
    return (drags[5].x + drags[11].x + drags[17].x) / (drags[0].x + drags[6].x + drags[12].x);
  };
  EXPECT_LT(last_over_first("fluid.coupling=two_way"), 0.7);
  EXPECT_NEAR(last_over_first("fluid.coupling=one_way"), 1, 0.03);
}

TEST(Forest, AStepAllocatesNothing) {
  const Scene scene = test::scene_of(thicket_on_a_knoll());
  Simulation simulation(scene, Backend::cpu);
  simulation.advance(0);
  EXPECT_EQ(test::allocations_during([&] { simulation.run_to_end(); }), 0);
}

TEST(Coarsening, KeepsMassDragAndTheSway) {
  for (const char* species : {"oak", "pine", "sapling"}) {
    const Tree whole =
        test::scene_of("[fluid]\ncoupling = 'off'\n[[tree]]", {std::string("tree.species=") + species})
            .stands.front()
            .tree;
    const Tree coarse = coarsened(whole, 200).tree;
    EXPECT_LE(coarse.skeleton.size(), 200);
    EXPECT_NEAR(coarse.mass(), whole.mass(), 1e-9 * whole.mass());
    EXPECT_NEAR(std::reduce(coarse.leaf_area.begin(), coarse.leaf_area.end()), whole.foliage.area,
                1e-9 * whole.foliage.area);
    EXPECT_NEAR(coarse.sway.frequency / whole.sway.frequency, 1, 0.005) << species;
    EXPECT_NEAR(coarse.frequency / whole.frequency, 1, 0.1) << species;

    const auto steady = [](const Tree& tree) {
      StandDynamics dynamics(tree, {1.0 / 30, 1.225});
      dynamics.set_uniform_wind({8, 0, 0});
      for (int step = 0; step < 600; ++step) dynamics.step();
      return std::pair(dynamics.drag().x, dynamics.base_moment().y);
    };
    const auto [drag, moment] = steady(coarse);
    const auto [whole_drag, whole_moment] = steady(whole);
    EXPECT_NEAR(drag / whole_drag, 1, 0.05) << species;
    EXPECT_NEAR(moment / whole_moment, 1, 0.05) << species;
  }
}

TEST(Coarsening, AnyTreeFitsAnyBudgetWithItsWood) {
  for (int seed = 1; seed <= 20; ++seed) {
    const Tree whole = make_tree("random", test::random_skeleton(seed, 60), {}, {}, 0);
    const std::size_t budget = 1 + 3 * (seed - 1);
    const auto [coarse, carrier] = coarsened(whole, budget);
    EXPECT_LE(coarse.skeleton.size(), budget);
    EXPECT_NEAR(coarse.mass(), whole.mass(), 1e-9 * whole.mass());
    EXPECT_NEAR(coarse.sway.frequency / whole.sway.frequency, 1, 0.005) << "seed " << seed;
    EXPECT_LT(std::ranges::max(carrier), std::ssize(coarse.skeleton));
  }
}

}  // namespace
}  // namespace bough
