#pragma once

#include "core/cuda.h"
#include "core/error.h"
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

namespace bough::cuda {

struct Launch {
  void* function;
  Extent extent;
  dim3 block;
  std::size_t bytes;  // of its functor

  dim3 grid() const {
    return {(extent.nx + block.x - 1) / block.x, (extent.ny + block.y - 1) / block.y,
            static_cast<unsigned>(extent.nz)};
  }
};

// At once, or later as part of a graph.
void submit(Launch launch, const void* kernel);

inline constexpr unsigned block_threads = 256;

template <class Kernel>
__global__ void __launch_bounds__(block_threads)
    run_kernel(const Extent extent, const __grid_constant__ Kernel kernel) {
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const auto j = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  if (i < extent.nx && j < extent.ny) kernel(i, j, static_cast<int>(blockIdx.z));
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
  // No kernel uses shared memory.
  [[maybe_unused]] static const cudaError_t once =
      cudaFuncSetCacheConfig(run_kernel<Kernel>, cudaFuncCachePreferL1);
  submit({reinterpret_cast<void*>(run_kernel<Kernel>), extent, block_for<Kernel>(extent), sizeof kernel},
         &kernel);
}

}  // namespace bough::cuda

#endif
