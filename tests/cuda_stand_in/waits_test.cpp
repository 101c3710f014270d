// A GPU idles whenever the host waits for it, and pays for every launch.

#include <gtest/gtest.h>

#include "core/error.h"
#include "tests/cuda_stand_in/cuda_runtime.h"
#include "tests/fluid/flow_support.h"
#include "tests/support/plantation.h"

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
  static constexpr Extent cells{32, 24, 6};

  Flow flow{Backend::cuda, {.grid = {cells, 0.7}}, gusty_wind()};
  Flow twin{Backend::cuda, {.grid = {cells, 0.7}}, gusty_wind()};
};

// Timing each kernel is the one way to have them launched singly.
TEST_F(CudaCalls, AStepIsOneLaunchOfTheKernelsThatItWouldLaunchSingly) {
  int graphs = 0;
  for (int n = 0; n < 12; ++n) {
    const double dt = 0.01 * (1 + n % 4);
    const cuda_stand_in::Calls replayed = calls_during([&] { flow.step(dt); });
    const KernelTimer timer;
    const cuda_stand_in::Calls singly = calls_during([&] { twin.step(dt); });
    EXPECT_EQ(replayed.launches, 1);
    EXPECT_EQ(replayed.waits, 0);
    EXPECT_EQ(replayed.kernels, singly.launches);
    graphs += replayed.graphs_made;
  }
  EXPECT_EQ(graphs, 2) << "one with a new slice of gusts, and one without";
  EXPECT_EQ(Snapshot(flow).values(), Snapshot(twin).values());
}

TEST_F(CudaCalls, WaitingWithinAGraphIsRefused) {
  EXPECT_THROW(LaunchGraph(Backend::cuda).run([&] { flow.stable_step(); }), RunError);
  EXPECT_GT(flow.stable_step(), 0);
}

// Whatever its trees' size, only frames and a few numbers for each copy and step of the air come back.
TEST(CudaForest, KeepsItsStateOnTheDevice) {
  const auto calls_for = [](int segments) {
    const Scene scene = plantation({stand_of_rods(segments, 256)}, {12, 8, 4}, 6);
    Simulation simulation(scene, Backend::cuda,
                          Observation{30, {{{0}, {scene.stands[0].tree.skeleton, {0}}}}});
    simulation.advance(1);
    cuda_stand_in::Calls calls = calls_during([&] { simulation.run_to_end(); });
    calls.bytes_waited_for /= simulation.fluid_steps() - 1;
    return calls;
  };
  const cuda_stand_in::Calls small = calls_for(2);
  const cuda_stand_in::Calls large = calls_for(6);
  EXPECT_GT(small.bytes_streamed, 0);
  EXPECT_EQ(large.bytes_streamed, small.bytes_streamed);
  EXPECT_EQ(large.bytes_waited_for, small.bytes_waited_for);
}

}  // namespace
}  // namespace bough::test
