// A GPU idles whenever the host waits for it, and pays for every launch.

#include <gtest/gtest.h>

#include "fluid/point_exchange.h"
#include "tests/cuda_stand_in/cuda_runtime.h"
#include "tests/fluid/flow_support.h"

namespace bough::test {
namespace {

template <class Work>
cuda_stand_in::Calls calls_during(const Work& work) {
  cuda_stand_in::calls = {};
  work();
  return cuda_stand_in::calls;
}

class CudaCalls : public testing::Test {
 protected:
  // Two passes for each transform, as on most grids of up to 256 cells a side.
  static constexpr Extent cells{32, 24, 6};

  Flow flow{Backend::cuda, {.grid = {cells, 0.7}}, gusty_wind()};
  PointExchange exchange{flow, {{}, cells}, 1};
  std::vector<Vec3f> places{{4, 4, 4}};
  std::vector<PointValues> values{{1, 0, 0, 1}};
};

TEST_F(CudaCalls, AStepNeverWaits) {
  EXPECT_EQ(calls_during([&] { flow.step(0.05, &exchange.force()); }).waits, 0);
}

TEST_F(CudaCalls, CouplingWaitsOnlyForThePointsAndTheStepSize) {
  EXPECT_EQ(calls_during([&] { flow.stable_step(); }).waits, 1);
  EXPECT_EQ(calls_during([&] { exchange.sample(places, values); }).waits, 2);
  EXPECT_EQ(calls_during([&] { exchange.spread(places, values); }).waits, 2);
}

TEST_F(CudaCalls, AStepWithANewSliceOfGustsMakesTheLaunchesThatAreDocumented) {
  EXPECT_EQ(calls_during([&] { flow.step(0.05, &exchange.force()); }).launches, 132);
}

}  // namespace
}  // namespace bough::test
