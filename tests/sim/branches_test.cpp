#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "sim/tree/foliage.h"
#include "sim/tree/tree.h"
#include "tests/support/trees.h"

namespace bough {
namespace {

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
    const Tree tree = test::leafy_tree("sapling", 0);
    const Skeleton& skeleton = tree.skeleton;
    const std::vector<int> tips = spread_tips(tree, static_cast<int>(seed));
    ASSERT_EQ(tips.size(), seed);
    const int top = std::ranges::max(tips, {}, [&](int tip) { return skeleton[tip].end.z; });
    EXPECT_EQ(skeleton[top].end.z, bounds_of(skeleton).high.z);
  }
}

TEST(Branches, ATipOfEveryLevelIsTracked) {
  const Tree tree = test::leafy_tree("oak", 0);
  std::set<int> levels;
  for (const int tip : spread_tips(tree, 5)) levels.insert(tree.branching.level_of(tip));
  EXPECT_EQ(levels.size(), branch_levels);
}

TEST(Branches, SpreadSegmentsLeaveNoPartOfARodFarFromOne) {
  const std::vector<int> segments = spread_segments(rod(10, 0.1, 1000), 17);
  ASSERT_EQ(segments.size(), 17);
  for (std::size_t n = 1; n < segments.size(); ++n) EXPECT_NEAR(segments[n] - segments[n - 1], 62.5, 1);
  EXPECT_EQ(spread_segments(rod(10, 0.1, 3), 17), (std::vector{0, 1, 2}));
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
