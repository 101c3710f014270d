#include <gmock/gmock.h>

#include "sim/dynamics/stand_dynamics.h"
#include "sim/dynamics/statics.h"
#include "sim/dynamics/storm.h"
#include "sim/tree/modes.h"
#include "sim/tree/tree.h"
#include "tests/core/input_error.h"
#include "tests/support/allocations.h"
#include "tests/support/scenes.h"
#include "tests/support/trees.h"

namespace bough {
namespace {

using testing::HasSubstr;

constexpr double rod_modulus = pi / 4 * 1e-3;  // m^3, at a radius of 0.1 m

Vec3f strain_at(const SteadyLoading& loading, double height) {
  const auto [links, per_angle] = loading.dynamics().gauge_at(0, height);
  return per_angle[0] * loading.joint_angles(0)[links[0]] + per_angle[1] * loading.joint_angles(0)[links[1]];
}

TEST(Strain, IsTheMomentTimesTheRadiusOverTheRigidityAtAnyHeight) {
  const Tree tree = bare_tree(rod(10, 0.1, 8));
  SteadyLoading loading(tree, {.pulls = {{7, {3, -4, 0}}}});
  loading.settle(1);
  for (const double height : {0.0, 1.3, 5.0, 9.5}) {
    const auto [x, y, z] = strain_at(loading, height);
    const double per_newton = (10 - height) * 0.1 / rigidity(0.1);
    EXPECT_NEAR(x / per_newton, -3, 1e-3) << height;
    EXPECT_NEAR(y / per_newton, 4, 1e-3) << height;
  }
  EXPECT_TRUE(std::isnan(strain_at(loading, 10.1).x));
}

TEST(Strain, BelowAForkCountsBothLimbs) {
  const Tree tree = bare_tree(y_tree(false, 2));
  SteadyLoading loading(tree, {.pulls = {{3, {1, 0, 0}}, {5, {1, 0, 0}}}});
  loading.settle(1);
  const auto [x, y, z] = strain_at(loading, 3.5);
  EXPECT_NEAR(x * rigidity(0.06) / 0.06, -((7 - 3.5) + (6.2 - 3.5)), 0.01);
  EXPECT_NEAR(y / x, 0, 1e-3);
}

TEST(PoseStress, OfACopyFollowsItsSizeAndLean) {
  const Tree tree = bare_tree(rod(4, 0.1, 8), plain_wood, 9.81);
  const Placement felled{.axes = {{0, 0, 1}, {0, 1, 0}, {-1, 0, 0}}, .scale = 2};
  const std::vector<Vec3f> at_rest(tree.linkage.links.size());
  const double cantilever = 2 * tree.wood.density * 9.81 * square(2 * 4.0) / (2 * 0.1);
  EXPECT_NEAR(BendingStress(tree).at(0, felled, at_rest) / cantilever, 1, 1e-5);
}

TEST(PeakStress, AtRestIsThatOfTheWeight) {
  const Tree tree = bare_tree({{-1, {}, {2, 0, 0}, 0.1}, {0, {2, 0, 0}, {4, 0, 0}, 0.1}}, plain_wood, 9.81);
  const StandDynamics still(tree, {0.01, 1.225});
  still.step();
  const double weight = 800 * 9.81 * pi * 0.01;  // N/m
  EXPECT_NEAR(still.peak_stress_ratios()[0].bend, weight * square(4) / 2 / rod_modulus / 60e6, 1e-7);
  EXPECT_NEAR(still.peak_stress_ratios()[1].bend, weight * square(2) / 2 / rod_modulus / 60e6, 1e-7);
}

TEST(PeakStress, KeepsTheGreatestBendAndTwistApart) {
  const Tree tree = bare_tree({{-1, {}, {0, 0, 3}, 0.1}, {0, {0, 0, 3}, {4, 0, 3}, 0.1}});
  SteadyLoading loading(tree, {.pulls = {{1, {0, 10, 0}}}});
  const StandDynamics& eased = loading.dynamics();
  for (const float scale : {1.0F, 0.5F}) {
    loading.settle(scale);
    eased.step(eased.all_batches(), std::array{StepLoad{.pull_strength = square(scale)}});
  }
  EXPECT_NEAR(eased.peak_stress_ratios()[0].bend * 60e6 * rod_modulus, 30, 0.03);
  EXPECT_NEAR(eased.peak_stress_ratios()[1].bend * 60e6 * rod_modulus, 40, 0.04);
  EXPECT_NEAR(eased.peak_stress_ratios()[0].twist * 0.14 * 60e6 * 2 * rod_modulus, 40, 0.04);
}

TreeExposure in_the_open(const Tree& tree) { return {std::vector<double>(tree.skeleton.size(), 1), {}, 10}; }

CriticalWind breaking_of(const Tree& tree, const Storm& storm, const TreeExposure& exposure) {
  return estimate_critical_winds({tree}, storm, [&](std::size_t /*copy*/) { return exposure; })
      .front()
      .breaking;
}

// Its moment grows as its diameter times its length squared, and its strength as the cube of its diameter.
TEST(Breaking, ACopyOfAStiffPoleBreaksAtTheSameSpeedWhateverItsSizeAndInProportionToItsGirth) {
  Stand stand{
      bare_tree(rod(10, 0.1, 20), {.youngs_modulus = 1e13, .shear_modulus = 1e13, .rupture_modulus = 20e6}),
      std::vector<Placement>(19)};
  for (int n = 0; n < 19; ++n) stand.copies[n] = {.scale = 1 + 0.1 * n, .girth = 1 - 0.02 * n};
  const std::vector<CriticalWinds> all = estimate_critical_winds(stand, {}, [&](std::size_t copy) {
    return TreeExposure{std::vector<double>(20, copy == 18 ? 1e-3 : 1)};
  });
  const double fatal = std::sqrt(20e6 * rod_modulus / (1.225 * 0.1 * 100 / 2));
  // Its mass grows as its diameter squared times its length.
  const double uprooting = std::sqrt(160 * 800 * pi * 0.01 * 10 / (1.225 * 0.1 * 100 / 2));
  for (int n = 0; n < 18; ++n) {
    EXPECT_NEAR(all[n].breaking.speed.value_or(0) / fatal, stand.copies[n].girth, 0.003) << n;
    EXPECT_NEAR(all[n].uprooting.speed.value_or(0) / uprooting, std::sqrt(stand.copies[n].girth), 0.003) << n;
  }
  EXPECT_FALSE(all.back().breaking.speed);
  EXPECT_FALSE(all.back().uprooting.speed);
}

// A stiff pole's base moment is rho Cd r U^2 L^2 / 2.
TEST(Breaking, AStiffPoleBreaksInASteadyWindWhereBeamTheorySays) {
  Wood wood{.youngs_modulus = 1e13, .shear_modulus = 1e13, .rupture_modulus = 20e6, .knot_factor = 0.9};
  const Tree tree = bare_tree(rod(10, 0.1, 20), wood);
  const double fatal = std::sqrt(0.9 * 20e6 * rod_modulus / (1.225 * 0.1 * 100 / 2));
  const CriticalWind breaking = breaking_of(tree, {.heading = {0, 1, 0}}, in_the_open(tree));
  EXPECT_NEAR(breaking.speed.value_or(0) / fatal, 1, 0.003);
  EXPECT_EQ(breaking.height, 0);
  EXPECT_EQ(breaking.error, 0);

  TreeExposure behind_a_hedge = in_the_open(tree);
  std::ranges::fill(behind_a_hedge.site, 0.5);
  EXPECT_NEAR(breaking_of(tree, {}, behind_a_hedge).speed.value_or(0) / fatal, 2, 0.006);

  wood.rupture_modulus = 1e10;
  const CriticalWind never = breaking_of(bare_tree(rod(10, 0.1, 20), wood), {}, in_the_open(tree));
  EXPECT_FALSE(never.speed);
  EXPECT_THAT(never.note, HasSubstr("bears a gust"));
}

TEST(Breaking, ALongerOrGustierStormBreaksAStemAtALowerMean) {
  const Tree tree = bare_tree(rod(10, 0.1, 20));
  const auto speed = [&](double intensity, double duration) {
    const Storm storm{.wind = {.turbulence_intensity = intensity}, .duration = duration};
    return breaking_of(tree, storm, in_the_open(tree)).speed.value_or(0);
  };
  EXPECT_LT(speed(0.2, 3600), speed(0.2, 600));
  EXPECT_LT(speed(0.2, 600), speed(0.1, 600));
  EXPECT_LT(speed(0.1, 600), speed(0, 600));
}

TEST(Breaking, AStemBreaksWhereItNarrows) {
  Skeleton skeleton = rod(10, 0.1, 20);
  skeleton[6].radius = 0.05;
  const Tree tree = bare_tree(skeleton);
  EXPECT_EQ(breaking_of(tree, {}, in_the_open(tree)).height, 3);
}

// A stout pole, and from near its foot a long, thin limb that swings far more slowly.
Skeleton pole_with_a_slow_limb() {
  Skeleton skeleton = rod(10, 0.1, 20);
  for (int n = 0; n < 10; ++n)
    skeleton.push_back({n == 0 ? 0 : 19 + n, {0.5 * n, 0, 0.5}, {0.5 * (n + 1), 0, 0.5}, 0.006});
  return skeleton;
}

TEST(Sway, IsThePolesAndNotASlowerLimbs) {
  const Tree tree = bare_tree(pole_with_a_slow_limb());
  EXPECT_NEAR(tree.frequency / (0.93846299 * 0.06 * 4), 1, 0.02);
  EXPECT_NEAR(tree.sway.frequency / 0.93846299, 1, 0.005);
  const Tree matched = calibrated(tree, 0.5).value_or(tree);
  EXPECT_NEAR(matched.wood.youngs_modulus / (9e9 * square(0.5 / 0.93846299)), 1, 0.01);
}

// A cantilever's first mode gives 0.613 of its mass at 0.726 of its height.
TEST(Sway, APolesFirstModeHasBeamTheorysShareOfTheMoment) {
  const Tree tree = bare_tree(rod(10, 0.05, 80));
  EXPECT_NEAR(natural_modes(tree.linkage, 1).front().moment_share, 0.6131 * 0.7265 / 0.5, 1e-3);
}

TEST(Calibration, ScalesTheModulusByTheSquareOfTheFrequency) {
  const Tree tree = bare_tree(rod(10, 0.1, 20));
  const Tree matched = calibrated(tree, tree.frequency / 2).value_or(tree);
  EXPECT_NEAR(matched.wood.youngs_modulus, 9e9 / 4, 1e4);
  EXPECT_NEAR(matched.wood.shear_modulus, plain_wood.shear_modulus / 4, 1e4);
}

TEST(Calibration, ReachesTheFrequencyUnderGravityOnRootsAndFromBuckling) {
  for (const double length : {10.0, 24.0, 35.0}) {
    for (const double frequency : {0.02, 0.2}) {
      Wood wood = plain_wood;
      wood.root_stiffness = 3e6;
      const Tree tree = bare_tree(rod(length, 0.1, 20), wood, 9.81);
      const Tree matched = calibrated(tree, frequency).value_or(tree);
      EXPECT_TRUE(matched.is_stable());
      EXPECT_NEAR(matched.frequency / frequency, 1, 1e-6) << length << " m, " << frequency << " Hz";
    }
  }
}

TEST(Calibration, RefusesWhatSoftRootsCannotGive) {
  const auto calibrate = [] {
    test::scene_of("", {"tree.species=pole", "tree.root_stiffness=1e5", "tree.measured_frequency=2"});
  };
  EXPECT_THAT(test::refusal_of(calibrate), HasSubstr("raise tree.root_stiffness"));
}

// A cantilever's first three modes hold 61.3, 18.8 and 6.5 % of its mass.
TEST(Modes, ACantileversEffectiveMassesAreBeamTheorys) {
  const Tree tree = bare_tree(rod(10, 0.05, 80));
  const std::vector<Mode> modes = natural_modes(tree.linkage, 6);
  constexpr std::array<double, 3> shares{0.6131, 0.1883, 0.0647};
  for (std::size_t n = 0; n < shares.size(); ++n)
    EXPECT_NEAR((modes[2 * n].effective_mass.x + modes[2 * n + 1].effective_mass.x) / tree.mass(), shares[n],
                5e-4);
}

TEST(Rope, HoldsTheStemAtTheKnotAndLetsGo) {
  const Scene scene = test::scene_of(
      "[run]\ngravity = 0\nduration = 12\nspin_up = 20\n[wind]\nspeed = 0\n[fluid]\ncoupling = 'off'",
      {"tree.species=pole", "tree.damping_ratio=0.3", "pull.force=10", "pull.height=6.1",
       "pull.heading_deg=90", "pull.incline_deg=-60", "pull.release=0.5"});
  Simulation simulation(scene, Backend::cpu);
  while (simulation.step() < 60) simulation.advance(60);
  EXPECT_LT(norm(simulation.stand(0).base_moment() - Vec3{-5 * 6.1, 0, 0}), 0.05);
  simulation.run_to_end();
  EXPECT_LT(norm(simulation.stand(0).base_moment()), 0.01);
}

TEST(Rope, NeedsATreeAndAStemAtItsHeight) {
  const auto refusal = [](const std::vector<std::string>& settings) {
    return test::refusal_of([&] { test::scene_of("[pull]\nforce = 1", settings); });
  };
  EXPECT_THAT(refusal({}), HasSubstr("no tree to pull"));
  EXPECT_THAT(refusal({"tree.species=pole", "pull.tree=ash"}), HasSubstr("no tree \"ash\""));
  EXPECT_THAT(refusal({"tree.species=pole", "pull.height=11"}), HasSubstr("ends at 10.000 m"));
}

}  // namespace
}  // namespace bough
