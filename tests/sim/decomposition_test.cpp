#include "sim/step/decomposition.h"

#include <gtest/gtest.h>

#include "core/random.h"
#include "tests/support/thread_ranks.h"
#include "tests/support/trees.h"

namespace bough::test {
namespace {

// As from a stem map in no order: a kilometre square, with a kind that keeps to its west and some rare ones.
std::vector<Stand> mingled_stands() {
  Random random(5);
  const Tree tree = make_tree("any", random_skeleton(1, 60), {}, {}, 0);
  std::vector<Stand> stands;
  for (const int count : {30'000, 12'000, 3'000, 100, 40, 17, 1}) {
    Stand& stand = stands.emplace_back(Stand{tree, {}});
    for (int n = 0; n < count; ++n)
      stand.copies.push_back({{random.uniform(0, count == 12'000 ? 300 : 1000), random.uniform(0, 1000), 0}});
  }
  return stands;
}

TEST(Decomposition, GivesEachRankEqualWorkOnAPatchOfItsOwn) {
  const std::vector<Stand> stands = mingled_stands();
  const std::vector<StandPartition> alone = decompose(stands, Backend::cpu, {});
  for (const int count : {2, 7, 24}) {
    ThreadNetwork::Post post;
    ThreadNetwork network(post, 0, count);
    const std::vector<StandPartition> partitions = decompose(stands, Backend::cpu, Ranks(&network));
    double areas = 0;
    for (int rank = 0; rank < count; ++rank) {
      Bounds patch;
      double trees = 0;
      for (std::size_t n = 0; n < stands.size(); ++n) {
        const Portion& own = partitions[n].parts[rank];
        EXPECT_TRUE(partitions[n].batches_singly || own.first % 16 == 0 || own.count == 0);
        for (const Placement& copy : partitions[n].placements(stands[n], own)) patch.include(copy.base);
        trees += static_cast<double>(own.count);
      }
      EXPECT_NEAR(trees * count / static_cast<double>(tree_count(stands)), 1, 0.15);
      areas += patch.size().x * patch.size().y;
    }
    EXPECT_LT(areas, 2.5e6) << "m^2 on " << count << " ranks";
    for (std::size_t n = 0; n < stands.size(); ++n) {
      EXPECT_EQ(partitions[n].parts.back().end(), stands[n].copies.size());
      EXPECT_EQ(partitions[n].order, alone[n].order);
      for (std::size_t copy = 0; copy < stands[n].copies.size(); ++copy)
        ASSERT_EQ(partitions[n].order[partitions[n].inverse_order[copy]], copy);
    }
  }
}

}  // namespace
}  // namespace bough::test
