#include "core/ranks.h"

#include <gtest/gtest.h>

#include "core/random.h"
#include "tests/support/thread_ranks.h"

namespace bough::test {
namespace {

TEST(Ranks, BroadcastReachesAllFromAny) {
  for (int count = 1; count <= 9; ++count) {
    on_ranks(count, [&](const Ranks& ranks) {
      for (int from = 0; from < count; ++from) {
        std::string word(ranks.own(), 'x');
        ranks.broadcast_list(word, from);
        EXPECT_EQ(word, std::string(from, 'x'));
      }
    });
  }
}

TEST(Ranks, GatherAndShareKeepTheOrderOfRanks) {
  on_ranks(4, [](const Ranks& ranks) {
    std::vector<int> list(ranks.own() % 3, ranks.own());
    ranks.gather(list);
    if (ranks.is_first()) {
      EXPECT_EQ(list, (std::vector{1, 2, 2}));
    }
    const Partition parts{{0, 2}, {2, 0}, {2, 1}, {3, 0}};
    std::vector<int> all(6, ranks.own());
    ranks.share(std::span(all), parts, 2);
    EXPECT_EQ(all, (std::vector{0, 0, 0, 0, 2, 2}));
    EXPECT_EQ(owner_of(parts, 2), 2);
  });
}

TEST(Ranks, ListsOfAnyLengthAreJoinedAndTraded) {
  on_ranks(4, [](const Ranks& ranks) {
    std::vector<int> list(ranks.own() % 3, ranks.own());
    ranks.join(list);
    EXPECT_EQ(list, (std::vector{1, 2, 2}));
    // Round a ring, each gives a neighbour as many values as that one's number.
    const std::vector peers{(ranks.own() + 1) % 4, (ranks.own() + 3) % 4};
    const auto theirs =
        ranks.trade<int>(peers, {std::vector(peers[0], ranks.own()), std::vector(peers[1], ranks.own())});
    EXPECT_EQ(theirs, (std::vector{std::vector(ranks.own(), peers[0]), std::vector(ranks.own(), peers[1])}));
  });
}

TEST(Ranks, WhatIsScatteredIsCollectedInOrder) {
  on_ranks(4, [](const Ranks& ranks) {
    const Partition parts{{0, 0}, {0, 2}, {2, 0}, {2, 1}};
    const std::vector all{1, 2, 3, 4, 5, 6};
    const std::vector own = ranks.scatter<int>(parts, 2, [&](const Portion& part) {
      return std::vector(part.of(std::span(all), 2).begin(), part.of(std::span(all), 2).end());
    });
    EXPECT_TRUE(std::ranges::equal(own, parts[ranks.own()].of(std::span(all), 2)));
    std::vector<int> back;
    ranks.collect(own, parts, 2, [&](const Portion& part, const std::vector<int>& values) {
      EXPECT_EQ(back.size(), 2 * part.first);
      back.insert(back.end(), values.begin(), values.end());
    });
    EXPECT_EQ(back, ranks.is_first() ? all : std::vector<int>());
  });
}

TEST(Ranks, OneRanksDivergenceIsEveryRanks) {
  on_ranks(3, [](const Ranks& ranks) {
    std::string cause;
    try {
      ranks.agree([] {});
      ranks.agree([&] {
        if (ranks.own() > 0) throw Divergence("on " + std::to_string(ranks.own()));
      });
    } catch (const Divergence& divergence) {
      cause = divergence.what();
    }
    EXPECT_EQ(cause, "on 1");
  });
}

TEST(Ranks, PartitionsAreWholeBatchesAndEvenToWithinOne) {
  Random random(1);
  for (int trial = 0; trial < 50; ++trial) {
    const int count = 1 + random.below(7);
    ThreadNetwork::Post post;
    ThreadNetwork network(post, 0, count);
    std::vector<Batches> lists(1 + random.below(9));
    for (Batches& list : lists) list = {std::size_t{1} + random.below(200), 16, random.uniform(1, 2)};
    const std::vector<Partition> partitions = Ranks(&network).partition(lists);
    std::vector<double> loads(count);
    for (std::size_t n = 0; n < lists.size(); ++n) {
      std::size_t next = 0;
      for (int rank = 0; rank < count; ++rank) {
        const Portion& own = partitions[n][rank];
        EXPECT_EQ(own.first, std::exchange(next, own.end()));
        EXPECT_TRUE(own.count % 16 == 0 || own.end() == lists[n].items);
        loads[rank] += std::ceil(static_cast<double>(own.count) / 16) * lists[n].batch_cost;
      }
      EXPECT_EQ(next, lists[n].items);
    }
    EXPECT_LE(std::ranges::max(loads) - std::ranges::min(loads), 2);
  }
}

}  // namespace
}  // namespace bough::test
