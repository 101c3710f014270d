#include "core/random.h"

#include <gtest/gtest.h>

namespace bough {
namespace {

// The first outputs of Vigna's splitmix64.c from state 0, which is what seed 0 scrambles to.
TEST(Random, FollowsSplitMix64) {
  Random random(0);
  EXPECT_EQ(random.bits(), 0xe220a8397b1dcdafULL);
  EXPECT_EQ(random.bits(), 0x6e789e6aa1b965f4ULL);
}

}  // namespace
}  // namespace bough
