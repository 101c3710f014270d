#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "core/planes.h"

namespace bough {
namespace {

TEST(ShareOut, CoversTheRangeOnceWhenNestedOrCalledFromTwoThreads) {
  constexpr int rounds = 2000;
  const auto count_visits = [](std::vector<int>& visits) {
    for (int round = 0; round < rounds; ++round) {
      cpu::share_out(7, 1 + round % 4, [&](cpu::Share outer) {
        cpu::share_out(10 * (outer.end - outer.begin), 2, [&](cpu::Share inner) {
          for (auto n = inner.begin; n < inner.end; ++n) ++visits[10 * outer.begin + n];
        });
      });
    }
  };
  std::vector<int> ours(70);
  std::vector<int> theirs(70);
  std::thread other([&] { count_visits(theirs); });
  count_visits(ours);
  other.join();
  EXPECT_EQ(ours, std::vector(70, rounds));
  EXPECT_EQ(theirs, ours);
}

TEST(ShareOut, WakesSleepingThreadsAndWaitsForThem) {
  using namespace std::chrono_literals;
  for (int round = 0; round < 3; ++round) {
    std::this_thread::sleep_for(50ms);
    std::atomic<bool> started = false;
    std::thread::id helper;
    cpu::share_out(2, 2, [&](cpu::Share share) {
      if (share.thread == 0) {
        for (int n = 0; n < 10000 && !started; ++n) std::this_thread::sleep_for(1ms);
        return;
      }
      started = true;
      std::this_thread::sleep_for(50ms);
      helper = std::this_thread::get_id();
    });
    EXPECT_NE(helper, std::thread::id());
    EXPECT_NE(helper, std::this_thread::get_id());
  }
}

// How often each plane has been through a phase. The planes beyond both ends count as done.
class Visits {
 public:
  explicit Visits(int planes) : counts_(planes + 2) { counts_.front() = counts_.back() = 1; }

  void add(int k) { ++counts_[k + 1]; }
  bool once(int first, int last) const {
    return std::all_of(&counts_[first + 1], &counts_[last + 1] + 1, [](int count) { return count == 1; });
  }

 private:
  std::vector<std::atomic<int>> counts_;
};

void expect_phases_in_order(const PlanePass& pass) {
  const int below = pass.direction == PlanePass::Direction::upward ? 1 : 0;
  Visits led(pass.shares.planes());
  Visits followed(pass.shares.planes());
  Visits finished(pass.shares.planes());
  pass.run([&](const PlaneBatch& batch) { led.add(batch.first()); },
           [&](const PlaneBatch& batch) {
             EXPECT_TRUE(led.once(batch.first() - below, batch.first() + 1 - below));
             followed.add(batch.first());
           },
           [&](const PlaneBatch& batch) {
             EXPECT_TRUE(followed.once(batch.first() - 1, batch.first() + 1));
             finished.add(batch.first());
           });
  for (const Visits* phase : {&led, &followed, &finished})
    EXPECT_TRUE(phase->once(0, pass.shares.planes() - 1));
}

TEST(PlanePass, EachPlaneGoesThroughEachPhaseOnceAndAfterThePlanesThatItNeeds) {
  for (int planes = 1; planes < 14; ++planes) {
    for (int threads = 1; threads < 5; ++threads) {
      SCOPED_TRACE(testing::Message() << planes << " planes, " << threads << " threads");
      cpu::PlaneShares shares(planes, threads);
      for (int round = 0; round < 3; ++round) {
        expect_phases_in_order({Backend::cpu, shares, PlanePass::Direction::upward});
        expect_phases_in_order({Backend::cpu, shares, PlanePass::Direction::downward});
        shares.add_time(0, 1000);
        shares.balance();
      }
    }
  }
}

TEST(PlanePass, AThreadKeepsItsPlanesInBothDirections) {
  cpu::PlaneShares shares(10, 3);
  const Buffer<float> memory(Backend::cpu, 3);
  const auto owners = [&](PlanePass::Direction direction) {
    std::vector<const float*> scratch(10);
    PlanePass{Backend::cpu, shares, direction}.run(
        [&](const PlaneBatch& batch) { scratch[batch.first()] = batch.scratch({memory, {1, 1, 3}}).origin; });
    return scratch;
  };
  EXPECT_EQ(owners(PlanePass::Direction::upward), owners(PlanePass::Direction::downward));
}

TEST(PlaneShares, ComeToMatchTheThreadsSpeedsAndLeaveNoneIdle) {
  const auto settled = [](const std::vector<double>& seconds_a_plane) {
    cpu::PlaneShares shares(70, 3);
    std::vector<std::int64_t> counts(3);
    for (int round = 0; round < 30; ++round) {
      for (int thread = 0; thread < 3; ++thread) {
        counts[thread] = shares.of(thread).end - shares.of(thread).begin;
        shares.add_time(thread, seconds_a_plane[thread] * static_cast<double>(counts[thread]));
      }
      shares.balance();
    }
    return counts;
  };
  EXPECT_EQ(settled({1, 2, 4}), (std::vector<std::int64_t>{40, 20, 10}));
  EXPECT_EQ(settled({1e6, 1, 1e6}), (std::vector<std::int64_t>{1, 68, 1}));
}

}  // namespace
}  // namespace bough
