#pragma once

#include "core/cuda.h"
#include "core/error.h"
#include "core/kernel_timer.h"

// Makes a kernel available to the CUDA back end. A kernel that is launched but not listed fails to link.
#define BOUGH_CUDA_KERNEL(...) template void bough::cuda::launch(bough::Extent, const __VA_ARGS__&)

#ifdef BOUGH_WITHOUT_CUDA

template <class Kernel>
void bough::cuda::launch(Extent /*extent*/, const Kernel& /*kernel*/) {
  throw RunError(why_unavailable().value_or(""));
}

#else

#include <cuda_runtime.h>

namespace bough::cuda {

// Throws a RunError that names the action unless the status is success.
void check(cudaError_t status, const char* action);

template <class Kernel>
__global__ void run_kernel(const Extent extent, const __grid_constant__ Kernel kernel) {
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const auto j = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  if (i < extent.nx && j < extent.ny) kernel(i, j, static_cast<int>(blockIdx.z));
}

template <class Kernel>
void launch(Extent extent, const Kernel& kernel) {
  if (extent.count() == 0) return;
  const KernelTimer::Launch span(Backend::cuda, typeid(Kernel), extent.count());
  // A warp lies along i, which is contiguous in memory.
  const unsigned width = extent.ny < 4 ? 128 : 32;
  const unsigned height = 128 / width;
  cudaLaunchConfig_t config{};
  config.blockDim = {width, height, 1};
  config.gridDim = {(extent.nx + width - 1) / width, (extent.ny + height - 1) / height,
                    static_cast<unsigned>(extent.nz)};
  check(cudaLaunchKernelEx(&config, run_kernel<Kernel>, extent, kernel), "launching a kernel");
}

}  // namespace bough::cuda

#endif
