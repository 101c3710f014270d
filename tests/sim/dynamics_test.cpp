#include <gtest/gtest.h>

#include <complex>
#include <map>

#include "core/error.h"
#include "sim/dynamics/statics.h"
#include "sim/tree/modes.h"
#include "sim/tree/tree.h"
#include "tests/support/scenes.h"
#include "tests/support/trees.h"

namespace bough {
namespace {

using test::relative_error;

constexpr double air_density = 1.225;
constexpr double rod_rigidity = 9e9 * pi / 4 * 1e-4;  // N m^2, at a radius of 0.1 m

struct Decay {
  double frequency;  // Hz, undamped
  double ratio;
};

// Pushes the tree at its first frequency, lets go, and reads the swings of its base moment.
Decay free_decay(const Tree& tree, int segment) {
  constexpr int steps_per_period = 200;
  const double dt = 1 / (steps_per_period * tree.frequency);
  StandDynamics dynamics(tree, {dt, 0});
  constexpr int pushed = 6 * steps_per_period;
  for (int n = 1; n <= pushed; ++n) {
    dynamics.set_pull(
        0, {segment, {square(std::sin(pi * n / pushed)) * std::sin(2 * pi * n / steps_per_period), 0, 0}});
    dynamics.step();
  }
  std::vector<std::pair<double, double>> peaks;  // time and height
  std::array<double, 3> last{};
  for (int n = 0; peaks.size() < 5 && n < 10 * steps_per_period; ++n) {
    dynamics.step();
    last = {last[1], last[2], dynamics.base_moment().y};
    if (n < steps_per_period || last[1] <= last[0] || last[1] < last[2]) continue;
    const double shift = (last[2] - last[0]) / (2 * (2 * last[1] - last[0] - last[2]));
    peaks.emplace_back((n + shift) * dt, last[1] + shift * (last[2] - last[0]) / 4);
  }
  const double period = (peaks.at(4).first - peaks[0].first) / 4;
  const double decrement = std::log(peaks[0].second / peaks[4].second) / 4;
  return {std::hypot(2 * pi, decrement) / (2 * pi * period), decrement / std::hypot(2 * pi, decrement)};
}

TEST(Dynamics, ATreeInStillAirStaysExactlyStill) {
  const Tree tree = test::leafy_tree("oak", 150);
  StandDynamics dynamics(tree, {1.0 / 120, air_density});
  for (int n = 0; n < 600; ++n) dynamics.step();
  for (const SegmentPose& segment : dynamics.pose()) ASSERT_EQ(segment.end, Vec3f{});
  EXPECT_EQ(dynamics.base_moment(), Vec3{});
}

TEST(Dynamics, ACantileverDeflectsAsBeamTheorySays) {
  constexpr double load = 10;  // N/m
  const double speed = std::sqrt(load / (air_density / 2 * 0.2));
  const Equilibrium bent = equilibrium(bare_tree(rod(10, 0.1, 40)), {.wind = {speed, 0, 0}});
  EXPECT_NEAR(bent.pose.back().end.x / (load * 1e4 / (8 * rod_rigidity)), 1, 0.005);
  EXPECT_NEAR(bent.drag.x, 100, 0.01);
  EXPECT_NEAR(bent.base_moment.y, 500, 0.05);
}

TEST(Dynamics, ARootSpringAddsItsTilt) {
  Wood wood = plain_wood;
  wood.root_stiffness = 2e5;
  const Equilibrium bent = equilibrium(bare_tree(rod(10, 0.1, 40), wood), {.pulls = {{39, {0, 1, 0}}}});
  EXPECT_NEAR(bent.pose.back().end.y / (1e3 / (3 * rod_rigidity) + 1e2 / 2e5), 1, 0.001);
}

TEST(Dynamics, ACantileverSwingsAtBeamTheorysFrequencyAndKeepsItsEnergy) {
  const Decay decay = free_decay(bare_tree(rod(10, 0.1, 40)), 39);
  EXPECT_NEAR(decay.frequency / 0.93846299, 1, 0.005);
  EXPECT_NEAR(decay.ratio, 0, 1e-4);
}

TEST(Dynamics, FreeDecayHasTheRequestedDampingAndFrequency) {
  // At 24 m, gravity takes 60 % of the stiffness away.
  for (const double length : {10.0, 24.0}) {
    for (const double ratio : {0.01, 0.05, 0.15}) {
      Wood wood = plain_wood;
      wood.damping_ratio = ratio;
      const Tree tree = bare_tree(rod(length, 0.1, 20), wood, 9.81);
      const Decay decay = free_decay(tree, 19);
      EXPECT_NEAR(decay.ratio / ratio, 1, 0.02) << length << " m, " << ratio;
      EXPECT_NEAR(decay.frequency / tree.frequency, 1, 0.002) << length << " m, " << ratio;
    }
  }
}

// A pole is shaken in one mode of Euler and Bernoulli's, whose frequencies are as 1 : 6.27 : 17.5, and let
// go.
TEST(Dynamics, HigherModesDecayNearlyAsTheFirstDoes) {
  constexpr double dt = 2e-4;
  for (const double ratio : {0.02, 0.05}) {
    Wood wood = plain_wood;
    wood.damping_ratio = ratio;
    const Tree tree = bare_tree(rod(10, 0.1, 20), wood);
    const std::vector<Mode> modes = natural_modes(tree.linkage, 6);
    for (const Mode& mode : {modes[0], modes[2], modes[4]}) {
      StandDynamics dynamics(tree, {dt, 1e-9});
      const auto period = static_cast<int>(1 / (mode.frequency * dt));
      std::vector<double> peaks(12);
      for (int step = 0; step < 12 * period; ++step) {
        const double shaking = step < 4 * period ? std::sin(2 * pi * step / period) : 0;
        // Its inertia's forces, which excite no other mode.
        for (int n = 0; n < 20; ++n) {
          const Vec3 middle = 0.5 * (mode.displacement[n] + (n > 0 ? mode.displacement[n - 1] : Vec3{}));
          dynamics.set_pull(0, {n, shaking * middle, 0.5});
        }
        dynamics.step();
        peaks[step / period] = max(peaks[step / period], norm(dynamics.base_moment()));
      }
      EXPECT_NEAR(std::log(peaks[6] / peaks[11]) / (5 * 2 * pi) / ratio, 1, 0.25)
          << mode.frequency << " Hz, " << ratio;
    }
  }
}

TEST(Dynamics, DampedWoodBendsUnderASteadyLoadAsBeamTheorySays) {
  for (const double ratio : {0.05, 0.15, 0.5}) {
    Wood wood = plain_wood;
    wood.damping_ratio = ratio;
    const Tree tree = bare_tree(rod(10, 0.1, 40), wood);
    StandDynamics dynamics(tree, {1.0 / 120, 1.225});
    dynamics.set_pull(0, {39, {1, 0, 0}});
    for (int step = 0; step < 40 * 120; ++step) dynamics.step();
    EXPECT_NEAR(dynamics.pose().back().end.x / (1e3 / (3 * rod_rigidity)), 1, 0.001) << ratio;
  }
}

// Newton's second law for the whole tree needs the ground's force, but about the base only its moment.
TEST(Dynamics, AtRestTheBaseMomentBalancesPullsAndWeight) {
  for (std::uint64_t seed = 1; seed <= 6; ++seed) {
    const Tree tree = bare_tree(test::random_skeleton(seed, 120), {}, 2);
    ASSERT_TRUE(tree.is_stable());
    const std::vector<Pull> pulls{{119, {3, -1, 2}}, {60, {-2, 6, 1}}};
    const Equilibrium bent = equilibrium(tree, {.pulls = pulls});
    Vec3 moment;
    for (const auto& [segment, force, along] : pulls) {
      moment += cross(tree.skeleton[segment].end + bent.pose[segment].end.as<double>(), force);
    }
    for (int n = 0; n < 120; ++n) {
      const Vec3 moved = 0.5 * (bent.pose[n].start + bent.pose[n].end).as<double>();
      moment += cross(moved, tree.wood.density * tree.skeleton[n].volume() * tree.linkage.gravity);
    }
    EXPECT_LT(norm(bent.base_moment - moment), 1e-3 * norm(moment)) << seed;
  }
}

// The tips' paths through a gust that peaks at `peak` m/s, swings round and dies away within 3 s.
std::vector<Vec3> paths_in_gust(const Tree& tree, double peak, int steps_per_frame) {
  const double dt = 1.0 / 30 / steps_per_frame;
  const std::vector<int> tips = spread_tips(tree, 64);
  StandDynamics dynamics(tree, {dt, air_density});
  std::vector<Vec3> paths;
  for (int n = 1; n <= 120 * steps_per_frame; ++n) {
    const double time = n * dt;
    dynamics.set_uniform_wind(
        time < 3 ? peak * square(std::sin(pi * time / 3)) * Vec3{std::cos(time), std::sin(time), 0} : Vec3{});
    dynamics.step();
    if (n % steps_per_frame != 0) continue;
    const Pose pose = dynamics.pose();
    for (const int tip : tips) paths.push_back(pose[tip].end.as<double>());
  }
  dynamics.require_sound();
  return paths;
}

TEST(Dynamics, AGustOfThirtyMetresASecondAgreesWithAStepEightTimesSmaller) {
  for (const auto& [species, leaf_area] : {std::pair("sapling", 8.0), {"oak", 180.0}, {"pine", 60.0}}) {
    const Tree tree = test::leafy_tree(species, leaf_area);
    const double error = relative_error(paths_in_gust(tree, 30, 4), paths_in_gust(tree, 30, 32));
    RecordProperty(species, std::to_string(error));
    EXPECT_LT(error, 0.03) << species;
  }
}

TEST(Dynamics, LargeMotionConvergesAtSecondOrderInTime) {
  const Tree tree = test::leafy_tree("sapling", 8);
  const std::vector<Vec3> reference = paths_in_gust(tree, 12, 64);
  const double coarse = relative_error(paths_in_gust(tree, 12, 4), reference);
  const double fine = relative_error(paths_in_gust(tree, 12, 8), reference);
  EXPECT_NEAR(std::log2(coarse / fine), 2, 0.3);
}

TEST(Dynamics, StiffLeavesDragAsTheirVogelExponentSays) {
  const Wood rigid{.youngs_modulus = 1e14, .shear_modulus = 1e14, .drag_coefficient = 0};
  const Tree tree = make_tree("leafy", rod(1, 0.1, 2), rigid, {.area = 10, .drag_coefficient = 0.2}, 0);
  const auto drag = [&](double speed) { return equilibrium(tree, {.wind = {0, speed, 0}}).drag.y; };
  EXPECT_NEAR(drag(0.1) / (air_density / 2 * 0.2 * 10 * 0.01), 1, 1e-3);
  EXPECT_NEAR(std::log2(drag(60) / drag(30)), 2 + tree.foliage.vogel_exponent, 2e-3);
}

TEST(Dynamics, LeavesFlutterFasterAndFurtherInAStrongerWind) {
  const Tree tree = make_tree("leafy", rod(1, 0.1, 2), {}, {.area = 1}, 0);
  const auto flutter_after_a_second = [&](double speed) {
    Flutter flutter;
    for (int n = 0; n < 100; ++n)
      flutter = fluttered(flutter, leaf_response(tree.foliage), static_cast<float>(speed), 0.01F);
    return flutter;
  };
  const Flutter breeze = flutter_after_a_second(1);
  const Flutter gale = flutter_after_a_second(15);
  EXPECT_LT(flutter_after_a_second(0).amplitude, 1e-12);
  EXPECT_GT(gale.phase, 3 * breeze.phase);
  EXPECT_GT(gale.amplitude, 3 * breeze.amplitude);
  EXPECT_LT(gale.amplitude, radians(tree.foliage.flutter_deg));
}

TEST(Dynamics, NotANumberIsReportedAsDivergence) {
  const Tree tree = bare_tree(rod(10, 0.1, 5));
  StandDynamics dynamics(tree, {0.01, air_density});
  dynamics.set_pull(0, {4, {std::nan(""), 0, 0}});
  dynamics.step();
  EXPECT_THROW(dynamics.require_sound(), Divergence);
}

void check_schedule(const Linkage& linkage, int width) {
  const Schedule schedule(linkage, width);
  std::map<std::pair<int, int>, int> links;
  for (int n = 0; n < std::ssize(linkage.links); ++n)
    ASSERT_TRUE(links.emplace(std::pair(schedule.slots[n].row, schedule.slots[n].lane), n).second);
  // Each lane hands on the link that it last held, as the outward pass does its frame.
  std::vector<int> lanes(width, -1);
  std::vector<int> places(schedule.places);
  for (int r = 0; r < schedule.row_count(); ++r) {
    for (int n = schedule.rows[r].first_start; n < schedule.rows[r + 1].first_start; ++n)
      lanes[schedule.starts[n].lane] = places[schedule.starts[n].place];
    for (int lane = 0; lane < width; ++lane) {
      if (const auto link = links.find({r, lane}); link != links.end()) {
        ASSERT_EQ(std::exchange(lanes[lane], link->second), linkage.links[link->second].parent);
      }
    }
    for (int n = schedule.rows[r].first_fork; n < schedule.rows[r + 1].first_fork; ++n)
      places[schedule.forks[n].place] = lanes[schedule.forks[n].lane];
  }
}

// In copies' lanes it is stepped in clusters of twigs, and by itself in one part. The larger is in clusters
// both ways.
TEST(Schedule, ATreeThatOutgrowsTheCacheMovesAlikeInEitherOrder) {
  for (const int segments : {1500, 15'000}) {
    const Tree tree = bare_tree(test::random_skeleton(3, segments));
    ASSERT_GT(Schedule(tree.linkage, 1).part_starts.size(), 10U);
    ASSERT_EQ(Schedule(tree.linkage, lane_count).part_starts.size() > 10, segments > 1500);
    ASSERT_EQ(Schedule::for_copies(tree.linkage, lane_count).width, 1);
    StandDynamics alone(tree, {0.01, air_density});
    StandDynamics copies(tree, std::vector<Placement>(lane_count), {0.01, air_density});
    for (StandDynamics* stand : {&alone, &copies}) {
      stand->set_uniform_wind({1, 0.5, 0});
      stand->step(12);
    }
    EXPECT_LT(norm(copies.base_moment(5) - alone.base_moment()), 1e-4 * norm(alone.base_moment()));
    EXPECT_LT(norm(copies.drag(5) - alone.drag()), 1e-4 * norm(alone.drag()));
    const Vec3f tip = alone.pose().back().end;
    EXPECT_LT(norm(copies.pose(5).back().end - tip), 1e-3 * norm(tip));
  }
}

TEST(Schedule, EveryLinkHasItsOwnSlotAndFindsItsParent) {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    const Skeleton skeleton = test::random_skeleton(seed, seed < 20 ? 90 * static_cast<int>(seed) : 20'000);
    const Linkage linkage = make_linkage(skeleton, {}, std::vector<double>(skeleton.size()), 0);
    for (const int width : {1, lane_count}) {
      check_schedule(linkage, width);
    }
  }
}

}  // namespace
}  // namespace bough
