#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "sim/motion/cross_product.h"
#include "sim/motion/score.h"
#include "sim/tree/foliage.h"
#include "tests/support/trees.h"

namespace bough {
namespace {

Vec3 end_in_wind(CrossProduct& model, const Tree& tree, int segment, const Vec3f& wind) {
  const std::vector<Vec3f> winds(tree.branching.branches.size(), wind);
  model.advance({.branch_wind = winds});
  return model.pose(segment).end.as<double>();
}

TEST(CrossProduct, APoleTurnsDownwindByGainTimesSpeedToThePower) {
  const Tree pole = bare_tree(rod(10, 0.1, 10));
  CrossProduct model(pole, {0.01, 0, 0, 0}, 1.5);
  const double angle = 0.01 * 8;
  const Vec3 top = end_in_wind(model, pole, 9, {0, 4, 0});
  EXPECT_LT(norm(top - Vec3{0, 10 * std::sin(angle), 10 * (std::cos(angle) - 1)}), 1e-4);
  EXPECT_NEAR(end_in_wind(model, pole, 4, {0, 4, 0}).y, 5 * std::sin(angle / 2), 1e-4);
  EXPECT_EQ(end_in_wind(model, pole, 9, {}), Vec3{});
  EXPECT_EQ(end_in_wind(model, pole, 9, {0, 0, 4}), Vec3{});
}

TEST(CrossProduct, ABranchAddsItsOwnOffsetToTheStems) {
  const Tree tree =
      bare_tree({{-1, {}, {0, 0, 2}, 0.1}, {0, {0, 0, 2}, {0, 0, 4}, 0.1}, {0, {0, 0, 2}, {0, 1, 2}, 0.02}});
  CrossProduct model(tree, {0.1, 0.3, 0, 0}, 2);
  const Vec3 from_stem{2 * std::sin(0.05), 0, 2 * (std::cos(0.05) - 1)};
  const Vec3 own{std::sin(0.3), std::cos(0.3) - 1, 0};
  EXPECT_LT(norm(end_in_wind(model, tree, 2, {1, 0, 0}) - (from_stem + own)), 1e-5);
}

TEST(CrossProduct, MatchingRecoversTheBendThatItMade) {
  const Tree tree = test::leafy_tree("sapling", 5);
  StaticBend bend{.branch_wind = std::vector<Vec3f>(tree.branching.branches.size(), {4, 3, 0}),
                  .tips = spread_tips(tree.skeleton, 100)};
  CrossProduct maker(tree, {0.004, 0.008, 0.002, 0}, 2);
  maker.advance({.branch_wind = bend.branch_wind});
  for (int n = 0; n < std::ssize(tree.skeleton); ++n) bend.pose.push_back(maker.pose(n));

  CrossProduct matched(tree, bend);
  matched.advance({.branch_wind = bend.branch_wind});
  for (const int tip : bend.tips) EXPECT_LT(norm(matched.pose(tip).end - bend.pose[tip].end), 1e-3) << tip;
}

// d = 3 + 2 sin t and m = 3 + sin t, at each of two tips.
TEST(Score, MatchesTheClosedFormForSines) {
  Scorer scorer(2);
  for (int frame = 0; frame < 100; ++frame) {
    const auto sine = static_cast<float>(std::sin(2 * pi * frame / 100));
    const std::array<Vec3f, 2> reference{{{3 + 2 * sine, 0, 0}, {0, 3, 2 * sine}}};
    const std::array<Vec3f, 2> model{{{3 + sine, 0, 0}, {0, 3, sine}}};
    scorer.add_frame(reference, model);
  }
  const Score score = scorer.score();
  EXPECT_NEAR(score.error.value_or(0), std::sqrt(0.5 / 11), 1e-6);
  EXPECT_NEAR(score.dynamic_error.value_or(0), 0.5, 1e-6);
  EXPECT_NEAR(score.amplitude_ratio.value_or(0), 0.5, 1e-6);
  EXPECT_NEAR(score.sway, std::sqrt(2), 1e-6);
}

TEST(Score, AStillTreeHasNoRatios) {
  Scorer scorer(1);
  const std::array<Vec3f, 1> still{};
  scorer.add_frame(still, still);
  EXPECT_FALSE(scorer.score().error);
  EXPECT_FALSE(scorer.score().dynamic_error);
}

TEST(Branches, EverySegmentIsOnItsParentsBranchOrAChildOfIt) {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    const Skeleton skeleton = test::random_skeleton(seed, 300);
    const auto [branches, branch_of] = find_branches(skeleton);
    for (std::size_t n = 1; n < skeleton.size(); ++n) {
      const Branch& own = branches[branch_of[n]];
      const int parents = branch_of[skeleton[n].parent];
      ASSERT_LT(own.level, branch_levels);
      ASSERT_TRUE(branch_of[n] == parents ||
                  (own.parent == parents && own.level == branches[parents].level + 1));
    }
  }
}

TEST(Branches, TheHighestTipIsAlwaysTracked) {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    const Skeleton skeleton = test::leafy_tree("sapling", 0).skeleton;
    const std::vector<int> tips = spread_tips(skeleton, static_cast<int>(seed));
    ASSERT_EQ(tips.size(), seed);
    const int top = std::ranges::max(tips, {}, [&](int tip) { return skeleton[tip].end.z; });
    EXPECT_EQ(skeleton[top].end.z, bounds_of(skeleton).high.z);
  }
}

TEST(Foliage, SpreadingAndDrawingKeepTheLeafArea) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    const Skeleton skeleton = test::random_skeleton(seed, 200);
    const std::vector<double> areas = spread_leaf_area(skeleton, 12);
    EXPECT_NEAR(std::reduce(areas.begin(), areas.end()), 12, 1e-9);
    EXPECT_EQ(areas.front(), 0);
    double drawn = 0;
    for (const Leaf& leaf : place_leaves(skeleton, areas, 0.05, seed, 1000)) drawn += square(leaf.size);
    EXPECT_NEAR(drawn, 12, 1e-9);
  }
}

TEST(Foliage, TheCrownsPlanAreaIsItsConvexHull) {
  Skeleton skeleton{{-1, {}, {0, 0, 1}, 0.1}};
  for (const Vec3& end : {Vec3{2, 0, 2}, {0, 1, 2}, {-2, 0, 2}, {0, -1, 2}, {0.1, 0.1, 3}})
    skeleton.push_back({0, {0, 0, 1}, end, 0.01});
  EXPECT_NEAR(crown_plan_area(skeleton), 4, 1e-12);
}

}  // namespace
}  // namespace bough
