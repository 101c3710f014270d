// The stand-in is worth only what it catches. Each test plants a bug that the CPU back end would forgive.

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "core/buffer.h"
#include "core/cuda_launch.cuh"

namespace bough {
namespace {

constexpr int count = 100;

struct Increment {
  float* values;
  void operator()(int i, int /*j*/, int /*k*/) const { values[i] += 1; }
};

struct CountFromNeighbour {
  float* values;
  void operator()(int i, int /*j*/, int /*k*/) const { values[i + 1] = values[i] + 1; }
};

// Each thread leaves its number in shared memory, and reads that of the thread opposite.
struct Reverse {
  float* values;
  bool meets;
  unsigned floats;

  static unsigned block_threads() { return count; }
  unsigned shared_bytes() const { return floats * sizeof(float); }
  void operator()(const cuda::InBlock& block, int /*i*/, int /*j*/, int /*k*/) const {
    auto* shared = static_cast<float*>(block.memory);
    shared[block.thread] = static_cast<float>(block.thread);
    if (meets) cuda::InBlock::meet();
    values[block.thread] = shared[count - 1 - block.thread];
  }
};

class CudaStandInDeathTest : public testing::Test {
 protected:
  // Forking is not safe once there are other threads.
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  Buffer<float> device{Backend::cuda, count};
};

TEST_F(CudaStandInDeathTest, RunsEachThreadOfASoundKernelOnce) {
  cuda::launch({count}, Increment{device.data()});
  EXPECT_EQ(device.to_host(), std::vector<float>(count, 1));
}

TEST_F(CudaStandInDeathTest, ShowsAKernelThatWritesUnderACopy) {
  Download<float> frame(Backend::cuda, count);
  frame.begin();
  cuda::launch({count}, Increment{frame.buffer().data()});
  EXPECT_EQ(frame.finish().front(), 1);
}

TEST_F(CudaStandInDeathTest, CatchesTheHostTouchingDeviceMemory) {
  cuda::launch({count}, Increment{device.data()});
  EXPECT_DEATH(*static_cast<volatile float*>(device.data()) = 1, "");
}

TEST_F(CudaStandInDeathTest, CatchesAKernelGivenHostMemory) {
  std::vector<float> host(count);
  EXPECT_DEATH(cuda::launch({count}, Increment{host.data()}), "");
  float on_stack = 0;
  EXPECT_DEATH(cuda::launch({1}, Increment{&on_stack}), "");
}

TEST_F(CudaStandInDeathTest, CatchesAKernelOneElementPastTheEnd) {
  EXPECT_DEATH(cuda::launch({count + 1}, Increment{device.data()}), "");
}

TEST_F(CudaStandInDeathTest, SpoilsAKernelThatReliesOnTheOrderOfThreads) {
  cuda::launch({count - 1}, CountFromNeighbour{device.data()});
  EXPECT_LT(device.to_host().back(), count - 1);
}

TEST_F(CudaStandInDeathTest, SpoilsAKernelThatLacksABarrier) {
  for (const bool meets : {true, false}) {
    cuda::launch({}, Reverse{device.data(), meets, count});
    int right = 0;
    for (int n = count; const float value : device.to_host())
      right += value == static_cast<float>(--n) ? 1 : 0;
    EXPECT_EQ(right, meets ? count : count / 2);
  }
}

TEST_F(CudaStandInDeathTest, CatchesAKernelPastItsSharedMemory) {
  EXPECT_THROW(cuda::launch({}, Reverse{device.data(), true, count - 1}), RunError);
}

TEST_F(CudaStandInDeathTest, SpoilsMemoryThatWasNeverWritten) {
  void* memory = cuda::allocate(sizeof(float));
  float value = 0;
  cuda::download(&value, memory, sizeof value);
  cuda::release(memory);
  EXPECT_TRUE(std::isnan(value));
}

TEST_F(CudaStandInDeathTest, RefusesWhatAGpuWouldRefuse) {
  std::vector<float> host(count + 1);
  EXPECT_THROW(cuda::upload(device.data(), host.data(), sizeof(float) * host.size()), RunError);
  EXPECT_THROW(cuda::upload(host.data(), device.data(), sizeof(float)), RunError);
  EXPECT_THROW(cuda::launch({1, 1, 65536}, Increment{device.data()}), RunError);
  EXPECT_THROW(cuda::allocate(cuda::available_memory() + 1), RunError);
}

}  // namespace
}  // namespace bough
