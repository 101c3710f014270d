#include "core/cuda.h"

#include <cuda_runtime.h>

#include "core/cuda_launch.cuh"

namespace bough::cuda {
namespace {

struct Nothing {
  __device__ void operator()(int /*i*/, int /*j*/, int /*k*/) const {}
};

}  // namespace

void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) {
    throw RunError(std::string("CUDA failed while ") + action + ": " + cudaGetErrorString(status));
  }
}

std::optional<std::string> why_unavailable() {
  int devices = 0;
  const cudaError_t status = cudaGetDeviceCount(&devices);
  if (status != cudaSuccess)
    return std::string("no usable GPU was found (") + cudaGetErrorString(status) + ")";
  if (devices == 0) return "no GPU was found";
  try {
    // A GPU older than the compiled architectures shows itself only when a kernel is launched.
    launch(Extent{}, Nothing{});
    synchronize();
  } catch (const RunError& error) {
    return error.what();
  }
  return std::nullopt;
}

std::string device_name() {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0), "reading the GPU's name");
  return properties.name;
}

std::size_t available_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "reading the GPU's free memory");
  return free;
}

void* allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocating memory");
  return memory;
}

void release(void* memory) noexcept { cudaFree(memory); }

void zero(void* memory, std::size_t bytes) { check(cudaMemsetAsync(memory, 0, bytes), "clearing memory"); }

void upload(void* device, const void* host, std::size_t bytes) {
  check(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice), "copying to the GPU");
}

void download(void* host, const void* device, std::size_t bytes) {
  check(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost), "copying from the GPU");
}

void synchronize() { check(cudaDeviceSynchronize(), "running kernels"); }

}  // namespace bough::cuda
