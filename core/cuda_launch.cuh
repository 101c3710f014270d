#pragma once

#include "core/cuda.h"
#include "core/error.h"
#include "core/lanes.h"
#include "core/timers.h"

// Makes a kernel available to the CUDA back end. A kernel that is launched but not listed fails to link.
#define BOUGH_CUDA_KERNEL(...) template void bough::cuda::launch(bough::Extent, const __VA_ARGS__&)

#ifdef BOUGH_WITHOUT_CUDA

template <class Kernel>
void bough::cuda::launch(Extent /*extent*/, const Kernel& /*kernel*/) {
  throw RunError(why_unavailable().value_or(""));
}

#else

#include <cuda_runtime.h>

#include <algorithm>
#include <bit>

// What the threads of a block have in common.
extern __shared__ double bough_shared_memory[];  // NOLINT(modernize-avoid-c-arrays): CUDA's way

// nvcc compiles each kernel's functions for the host too, where there are no barriers and they never run.
#if defined(__CUDACC__) && !defined(__CUDA_ARCH__)
#define BOUGH_ON_GPU(...)
#else
#define BOUGH_ON_GPU(...) __VA_ARGS__
#endif

namespace bough::cuda {

// As AllLanes, for one thread of the half warp that has a batch.
struct OneLane {
  template <class T>
  using Local = Lanes<T, 1>;
  static constexpr bool has_all = false;
  int lane;

  template <class Body>
  BOUGH_KERNEL void each(const Body& body) const {
    body(lane);
  }
  template <class Body>
  BOUGH_KERNEL void first(int count, const Body& body) const {
    if (lane < count) body(lane);
  }
  template <class Body>
  BOUGH_KERNEL void share(int count, const Body& body) const {
    for (int n = lane; n < count; n += lane_count) body(n);
  }
  BOUGH_KERNEL static void meet() { BOUGH_ON_GPU(__syncwarp()); }
};

// One of the threads that work on a tile together.
struct InBlock {
  int thread, threads;
  void* memory;

  BOUGH_KERNEL static void meet() { BOUGH_ON_GPU(__syncthreads()); }
};

// Such a kernel is called as kernel(InBlock, i, j, k) by a whole block for each index.
template <class Kernel>
concept WorksInBlocks = requires(const Kernel& kernel) {
  kernel.block_threads();
  kernel.shared_bytes();
};

struct Launch {
  void* function;
  Extent extent;
  dim3 grid, block;
  unsigned shared_bytes;
  std::size_t bytes;  // of its functor
};

// At once, or later as part of a graph.
void submit(Launch launch, const void* kernel);

inline constexpr unsigned block_threads = 256;

template <class Kernel>
BOUGH_KERNEL void run_thread(const Kernel& kernel, int i, int j, int k) {
  kernel(i, j, k);
}

template <class Kernel>
BOUGH_KERNEL void run_thread(const PerLane<Kernel>& lanes, int i, int /*j*/, int /*k*/) {
  lanes.kernel(OneLane{i % lane_count}, i / lane_count);
}

// Unless it is told how many blocks should fit at once, ptxas spills registers to fit more.
template <class Kernel>
__global__ void __launch_bounds__(block_threads, WorksInBlocks<Kernel> ? 4 : 0)
    run_kernel(const Extent extent, const __grid_constant__ Kernel kernel) {
  const auto k = static_cast<int>(blockIdx.z);
  if constexpr (WorksInBlocks<Kernel>) {
    kernel(InBlock{static_cast<int>(threadIdx.x), static_cast<int>(blockDim.x), bough_shared_memory},
           static_cast<int>(blockIdx.x), static_cast<int>(blockIdx.y), k);
  } else {
    const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    const auto j = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
    if (i < extent.nx && j < extent.ny) run_thread(kernel, i, j, k);
  }
}

// A warp lies along i, which is contiguous in memory, unless the rows are short or the kernel asks for a
// tile.
template <class Kernel>
dim3 block_for(Extent extent) {
  unsigned width = extent.nx <= 16 ? 16 : 32;
  if constexpr (requires { Kernel::gpu_block_width; }) width = Kernel::gpu_block_width;
  // A launch of one plane is small, and small blocks spread it over more multiprocessors.
  const unsigned threads = extent.nz == 1 ? block_threads / 4 : block_threads;
  if (extent.ny == 1) return {threads, 1, 1};
  return {width, std::min(threads / width, std::bit_ceil(static_cast<unsigned>(extent.ny))), 1};
}

template <class Kernel>
void launch(Extent extent, const Kernel& kernel) {
  if (extent.count() == 0) return;
  const KernelTimer::Launch span(Backend::cuda, typeid(Kernel));
  [[maybe_unused]] static const cudaError_t once = cudaFuncSetCacheConfig(
      run_kernel<Kernel>, WorksInBlocks<Kernel> ? cudaFuncCachePreferNone : cudaFuncCachePreferL1);
  const auto [nx, ny, nz] = std::array<unsigned, 3>{1U * extent.nx, 1U * extent.ny, 1U * extent.nz};
  Launch own{reinterpret_cast<void*>(run_kernel<Kernel>), extent, {nx, ny, nz}, {}, 0, sizeof kernel};
  if constexpr (WorksInBlocks<Kernel>) {
    own.block.x = kernel.block_threads();
    own.shared_bytes = kernel.shared_bytes();
  } else {
    own.block = block_for<Kernel>(extent);
    own.grid = {(nx + own.block.x - 1) / own.block.x, (ny + own.block.y - 1) / own.block.y, nz};
  }
  submit(own, &kernel);
}

}  // namespace bough::cuda

#endif
