#include <gtest/gtest.h>

#include "core/random.h"
#include "sim/dynamics/contact.h"
#include "sim/dynamics/statics.h"
#include "sim/step/simulation.h"
#include "sim/tree/species.h"
#include "sim/tree/tree.h"
#include "tests/support/plantation.h"
#include "tests/support/thread_ranks.h"
#include "tests/support/trees.h"

namespace bough::test {
namespace {

constexpr double storm_dt = 1.0 / 120;

// With no air to speak of.
Scene in_a_calm(std::vector<Stand> stands, DamageSection damage, double spin_up, double duration) {
  return {.experiment = {.damage = damage},
          .stands = std::move(stands),
          .air = {.density = 1e-6},
          .timing = {storm_dt, std::llround(spin_up / storm_dt), 1, std::llround(duration / storm_dt)}};
}

Stand standing_at(Tree tree, const Vec3& base) { return {std::move(tree), {{base}}}; }

// A stout post 5 m tall, and from its top a level arm of 3 m.
Skeleton gallows(double arm_radius) {
  Skeleton skeleton = rod(5, 0.15, 5);
  for (int n = 0; n < 3; ++n) skeleton.push_back({4 + n, {1.0 * n, 0, 5}, {n + 1.0, 0, 5}, arm_radius});
  return skeleton;
}

constexpr double section_of(double radius) { return pi / 4 * radius * radius * radius; }

TEST(BreakingWood, AnArmPartsAtItsStrengthAndTakesItsWeightToTheGround) {
  const Tree tree = bare_tree(gallows(0.03), {.youngs_modulus = 1e12, .damping_ratio = 0.3}, 9.81);
  const double mass = 800 * pi * square(0.03) * 3;
  const double fatal = (60e6 * section_of(0.03) - mass * 9.81 * 1.5) / 3;
  for (const double share : {0.98, 1.02}) {
    Scene scene = in_a_calm({standing_at(tree, {})}, {.breaking = true}, 8, 4);
    scene.rope = {{{0, 0, {7, {0, 0, -share * fatal}}}}, 10'000};
    Simulation simulation(scene, Backend::cpu);
    simulation.run_to_end();
    const FailureLog& log = simulation.failures();
    ASSERT_EQ(log.failures().size(), share > 1 ? 1 : 0);
    if (share < 1) continue;
    const Failure& failure = log.failures().front();
    EXPECT_EQ(failure.segment, 5);
    EXPECT_EQ(failure.kind, Failure::branch);
    EXPECT_FALSE(failure.is_by_twist);
    EXPECT_NEAR(failure.mass, mass, 1e-9);
    EXPECT_NEAR(simulation.stand(0).base_moment().y, -mass * 9.81 * 1.5, 0.01);
    EXPECT_NEAR(log.place_at(0, failure.time + 0.8).value_or(FailureLog::Place{}).position.z,
                5 - 9.81 / 2 * square(0.8), 0.01);
    const Pose pose = simulation.pose(0, 0);
    EXPECT_NEAR(pose[5].start.z, -5, 0.05);
    EXPECT_NEAR(pose[7].end.z, -5, 0.05);
    EXPECT_LT(log.waypoints().back().time, 0) << "it has come to rest";
  }
}

TEST(BreakingWood, APostSplitsInTwistAtItsShearStrength) {
  const Tree tree =
      bare_tree(gallows(0.15), {.youngs_modulus = 1e12, .shear_modulus = 1e11, .shear_strength = 1e6});
  for (const double share : {0.98, 1.02}) {
    Scene scene = in_a_calm({standing_at(tree, {})}, {.breaking = true}, 8, 0.1);
    scene.rope = {{{0, 0, {7, {0, share * 1e6 * 2 * section_of(0.15) / 3, 0}}}}, 10'000};
    Simulation simulation(scene, Backend::cpu);
    simulation.run_to_end();
    const std::vector<Failure>& failures = simulation.failures().failures();
    ASSERT_EQ(failures.size(), share > 1 ? 1 : 0);
    for (const Failure& failure : failures) EXPECT_TRUE(failure.is_by_twist && failure.kind == Failure::stem);
  }
}

// A rope holds the top of a pole at some share of its anchorage, and lets go.
double lean_after(double share, std::vector<Failure>& failures) {
  Stand pole = standing_at(bare_tree(rod(10, 0.1, 10), {.youngs_modulus = 1e12, .damping_ratio = 0.3}), {});
  pole.copies.front().scale = 1.5;
  pole.copies.front().girth = 0.8;
  const double mass = 800 * pi * square(0.1 * 1.5 * 0.8) * 15;
  Scene scene = in_a_calm({pole}, {.uprooting = true}, 100, 5);
  scene.rope = {{{0, 0, {9, {0, share * 160 * mass / 15, 0}}}}, 0};
  Simulation simulation(scene, Backend::cpu);
  simulation.run_to_end();
  failures = simulation.failures().failures();
  return -simulation.stand(0).root_tilt(0).x;
}

TEST(Uprooting, ThePlateHoldsThenYieldsForGoodAndThenGivesWay) {
  std::vector<Failure> failures;
  EXPECT_EQ(lean_after(0.59, failures), 0);
  EXPECT_NEAR(lean_after(0.9, failures), radians(2) * 0.75, radians(0.05));
  EXPECT_TRUE(failures.empty());
  EXPECT_GT(lean_after(1.03, failures), radians(40));
  ASSERT_EQ(failures.size(), 1);
  EXPECT_EQ(failures.front().kind, Failure::root);
}

TEST(Uprooting, AFallingTreeLoadsTheOneThatItHitsAndMayLodgeThere) {
  Tree weak = leafy_tree("spruce", 30);
  weak.wood.anchorage = 20;
  const Tree sound = leafy_tree("spruce", 30);
  const int top = stem_segments(weak)[stem_segments(weak).size() / 2];
  for (const bool contact : {false, true}) {
    Scene scene =
        in_a_calm({standing_at(weak, {}), standing_at(sound, {8, 1.5, 0}), standing_at(sound, {8, -1.5, 0})},
                  {.uprooting = true, .contact = contact}, 4, 8);
    scene.rope = {{{0, 0, {top, {2000, 0, 0}}}}, 0};
    Simulation simulation(scene, Backend::cpu);
    simulation.run_to_end();
    const double height = weak.skeleton[top].end.z;
    const double now = height + simulation.pose(0, 0)[top].end.z;
    ASSERT_EQ(simulation.failures().failures().size(), 1);
    EXPECT_EQ(now > height / 2, contact) << now;
    EXPECT_EQ(simulation.stand(1).base_moment().y > 1000, contact);
  }
}

// J, of trees with no weight or damping.
double energy_in(const Simulation& simulation, Stands stands) {
  double energy = 0;
  for (std::size_t stand = 0; stand < stands.size(); ++stand) {
    const Linkage& linkage = stands[stand].tree.linkage;
    std::vector<Vec3f> angles(linkage.links.size());
    simulation.stand(stand).joint_angles(0, angles);
    const Pose pose = simulation.pose(stand, 0);
    const std::vector<SegmentMotion> motions = simulation.stand(stand).segment_motions(0, {});
    for (std::size_t n = 0; n < angles.size(); ++n) {
      const Link& link = linkage.links[n];
      energy += dot(angles[n].as<double>(), link.stiffness * angles[n].as<double>()) / 2;
      if (link.segment < 0) continue;
      const SegmentMotion& own = motions[link.segment];
      const Vec3 axis =
          normalized(link.span + (pose[link.segment].end - pose[link.segment].start).as<double>());
      const Sym3 per_inertia = axial_tensor(axis, 1 / link.inertia_along, 1 / link.inertia_across);
      energy +=
          (link.mass * dot(own.velocity, own.velocity) + dot(own.momentum, per_inertia * own.momentum)) / 2;
    }
  }
  return energy;
}

TEST(TreesInContact, GainNoEnergyHoweverTheyClash) {
  int clashes = 0;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const char* species = std::array{"pole", "sapling", "oak", "spruce"}[seed % 4];
    const double height = std::array{10.0, 3.0, 20.0}[seed % 3];
    Tree tree = bare_tree(grow_tree(species, seed, height));
    if (seed % 4 > 0) tree = coarsened(tree, 60).tree;
    const double spacing = seed % 4 == 0 ? 0.03 * height : 0.6 * bounds_of(tree.skeleton).size().x;
    std::vector<Stand> stands;
    for (const double y : {0, 1}) {
      for (const double x : {0, 1, 2})
        stands.push_back(standing_at(tree, spacing * Vec3{x, y + random.uniform(-0.2, 0.2), 0}));
    }
    // The first is drawn slowly back from the others, and let go.
    Scene scene = in_a_calm(stands, {.contact = true}, 20, 12);
    const int knot = stem_at(tree, height / 2).value_or(StemPoint{}).segment;
    scene.rope = {{{0, 0, pull_to_move(tree, {}, knot, {-0.02 * height, -0.002 * height, 0})}}, 0};
    Simulation simulation(scene, Backend::cpu);
    while (simulation.step() < 0) simulation.advance(0);
    const double given = energy_in(simulation, stands);
    double most = 0;
    double passed_on = 0;
    while (simulation.step() < scene.timing.last_step) {
      simulation.advance(scene.timing.last_step);
      most = max(most, energy_in(simulation, stands));
      passed_on = max(passed_on,
                      energy_in(simulation, Stands(stands)) - energy_in(simulation, Stands(stands).first(1)));
    }
    EXPECT_LE(most, 1.001 * given);
    clashes += passed_on > 0.01 * given ? 1 : 0;
    EXPECT_LT(energy_in(simulation, stands), 0.7 * given);
  }
  EXPECT_GE(clashes, 10);
}

// All of a small tree moves within one interval, so its touches add up wherever they are.
TEST(TreesInContact, SaplingsThatAreStruckComeToRest) {
  const Tree tree = bare_tree(grow_tree("sapling", 1));
  std::vector<Stand> stands;
  for (const int n : {0, 1, 2, 3}) stands.push_back(standing_at(tree, {1.1 * n, 0.1 * (n % 2), 0}));
  Scene scene = in_a_calm(stands, {.contact = true}, 0, 8);
  scene.rope = {{{0, 0, {stem_at(tree, 1.5).value_or(StemPoint{}).segment, {400, 0, 0}}}}, 8};
  Simulation simulation(scene, Backend::cpu);
  while (simulation.step() < 12) simulation.advance(12);
  const double given = energy_in(simulation, stands);
  simulation.run_to_end();
  EXPECT_LT(energy_in(simulation, stands), 0.5 * given);
}

struct Stick {
  Vec3 base, top;
  double radius;

  void add_to(Contact& contact, std::size_t number, double response) const {
    const int first = contact.add_node(base, response);
    contact.add_node(base + Vec3{0, 0, 10}, response);
    contact.nodes().back().position = top;
    contact.add_tree(number, std::array{Contact::Capsule{first, first + 1, radius, 1e-3}});
  }
};

std::vector<Stick> leaning_sticks() {
  Random random(3);
  std::vector<Stick> sticks(150);
  for (auto& [base, top, radius] : sticks) {
    base = {random.uniform(-20, 20), random.uniform(-20, 20), 0};
    top = base + Vec3{random.uniform(-6, 6), random.uniform(-6, 6), 10};
    radius = random.uniform(0.1, 1.5);
  }
  return sticks;
}

TEST(TreesInContact, FeelTheSameHoweverRanksShareThem) {
  const std::vector<Stick> sticks = leaning_sticks();
  // So yielding that touches on one node must share its limit.
  constexpr double response = 1e-2;
  const auto forces_on = [&](const Ranks& ranks, const auto& owner) {
    Contact contact(ranks);
    std::vector<std::size_t> own;
    for (std::size_t n = 0; n < sticks.size(); ++n) {
      if (owner(n) == ranks.own()) sticks[n].add_to(contact, own.emplace_back(n), response);
    }
    contact.find_forces(0.03);
    contact.find_forces(0.03);
    EXPECT_EQ(contact.nodes().size(), 2 * own.size());
    std::map<std::size_t, Vec3> forces;
    for (std::size_t n = 0; n < 2 * own.size(); ++n)
      forces[2 * own[n / 2] + n % 2] = contact.nodes()[n].force;
    return forces;
  };
  const auto alone = forces_on({}, [](std::size_t) { return 0; });
  const std::array<std::function<int(std::size_t)>, 2> owners{
      [](std::size_t n) { return static_cast<int>(n % 3); },  // the last rank has none
      [&](std::size_t n) { return static_cast<int>((sticks[n].base.x + 20) / 10); }};
  for (const auto& owner : owners) {
    on_ranks(4, [&](const Ranks& ranks) {
      for (const auto& [node, force] : forces_on(ranks, owner)) EXPECT_EQ(force, alone.at(node)) << node;
    });
  }
}

TEST(TreesInContact, FeelWhatEachPairWouldAloneAndTheForcesSumToNothing) {
  const std::vector<Stick> sticks = leaning_sticks();
  const auto forces_among = [&](std::span<const Stick> some) {
    Contact contact;
    for (std::size_t n = 0; n < some.size(); ++n) some[n].add_to(contact, n, 1e-9);
    contact.find_forces(0.03);
    std::vector<Vec3> forces(some.size());
    for (std::size_t n = 0; n < 2 * some.size(); ++n) forces[n / 2] += contact.nodes()[n].force;
    return forces;
  };
  const std::vector<Vec3> together = forces_among(sticks);
  Vec3 sum;
  int touched = 0;
  for (std::size_t n = 0; n < sticks.size(); ++n) {
    Vec3 wanted;
    for (std::size_t m = 0; m < sticks.size(); ++m) {
      if (m != n) wanted += forces_among(std::array{sticks[min(n, m)], sticks[max(n, m)]})[n < m ? 0 : 1];
    }
    EXPECT_LT(norm(together[n] - wanted), 1e-6) << n;
    sum += together[n];
    touched += wanted == Vec3{} ? 0 : 1;
  }
  EXPECT_GT(touched, 75);
  EXPECT_LT(norm(sum), 1e-6);
}

TEST(TreesInContact, CrownsThatGrewIntoEachOtherRestWithNoForce) {
  const Scene scene = in_a_calm({stand_of(leafy_tree("sapling", 1), 20, 0.5)}, {.contact = true}, 0, 1);
  Simulation simulation(scene, Backend::cpu);
  simulation.run_to_end();
  for (std::size_t n = 0; n < 20; ++n) EXPECT_LT(norm(simulation.stand(0).base_moment(n)), 1e-2);
}

}  // namespace
}  // namespace bough::test
