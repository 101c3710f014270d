#include <gtest/gtest.h>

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
    std::this_thread::sleep_for(2ms);
    std::atomic<bool> started = false;
    std::thread::id helper;
    cpu::share_out(2, 2, [&](cpu::Share share) {
      if (share.thread == 0) {
        for (int n = 0; n < 10000 && !started; ++n) std::this_thread::sleep_for(1ms);
        return;
      }
      started = true;
      std::this_thread::sleep_for(5ms);
      helper = std::this_thread::get_id();
    });
    EXPECT_NE(helper, std::thread::id());
    EXPECT_NE(helper, std::this_thread::get_id());
  }
}

TEST(ForPlanes, EachPlaneFollowsOnceAndOnlyAfterItsNeighboursHaveLed) {
  for (int planes = 1; planes < 12; ++planes) {
    for (int threads = 1; threads < 5; ++threads) {
      std::vector<std::atomic<int>> led(planes + 2);
      led.front() = led.back() = 1;
      std::vector<int> seen(planes);
      const auto follow = [&](const PlaneBatch& batch) {
        for (int n = 0; n < 3; ++n) seen[batch.first()] += led[batch.first() + n];
      };
      for_planes(
          Backend::cpu, planes, threads, [&](const PlaneBatch& batch) { ++led[batch.first() + 1]; }, follow);
      EXPECT_EQ(seen, std::vector(planes, 3)) << threads << " threads";
    }
  }
}

}  // namespace
}  // namespace bough
