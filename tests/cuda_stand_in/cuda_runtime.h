#pragma once

// A stand-in for the few parts of the CUDA runtime that Bough uses, so that the C++ compiler can build the
// same .cu files and the tests can run them without a GPU. It is stricter than a GPU:
//  - device memory is locked except during the copies and kernels that are given its address;
//  - it starts as NaN, and ends at a guard page;
//  - a kernel's threads run in shuffled order;
//  - host addresses in a kernel's arguments are spoilt, so that following one faults.
// It says nothing about streams, a GPU's rounding, or speed.

#include <cstddef>
#include <cstdint>
#include <span>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are CUDA's.

#define __global__
#define __device__
#define __grid_constant__
#define __launch_bounds__(...)

struct dim3 {
  unsigned x = 1, y = 1, z = 1;
};

inline dim3 blockDim, blockIdx, threadIdx;

enum cudaError_t : std::uint8_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorInvalidConfiguration
};
enum cudaMemcpyKind : std::uint8_t { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };

struct cudaDeviceProp {
  const char* name;
};

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
};

const char* cudaGetErrorString(cudaError_t status);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device);
cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total);
cudaError_t cudaMalloc(void** memory, std::size_t bytes);
cudaError_t cudaFree(void* memory);
cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes);
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind);
cudaError_t cudaDeviceSynchronize();

namespace cuda_stand_in {

// What has been asked of the runtime. Copies, allocations and releases all make the host wait.
struct Calls {
  int launches = 0, waits = 0;
};
inline Calls calls;

// Calls thread(context) once for each thread of the launch, with the memory named in `argument` unlocked.
cudaError_t launch(const cudaLaunchConfig_t& config, std::span<std::byte> argument,
                   void (*thread)(const void*), const void* context);

}  // namespace cuda_stand_in

template <class Range, class Functor>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Range, Functor), Range range,
                               Functor functor) {
  static_assert(sizeof(Range) + sizeof(Functor) <= 4096, "CUDA's limit on a kernel's arguments");
  const auto thread = [&] { kernel(range, functor); };
  return cuda_stand_in::launch(
      *config, std::as_writable_bytes(std::span(&functor, 1)),
      [](const void* erased) { (*static_cast<decltype(&thread)>(erased))(); }, &thread);
}

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
