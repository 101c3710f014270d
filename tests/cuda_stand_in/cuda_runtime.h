#pragma once

// A stand-in for the few parts of the CUDA runtime that Bough uses, so that the C++ compiler can build the
// same .cu files and the tests can run them without a GPU. It is stricter than a GPU:
//  - device memory is locked except during the copies and kernels that are given its address;
//  - it starts as NaN, and ends at a guard page;
//  - a kernel's threads run in shuffled order, each as far as its next barrier;
//  - shared memory starts as NaN, and a block must keep within what it was given;
//  - host addresses in a kernel's arguments are spoilt, so that following one faults.
//  - a copy on a stream happens as late as it may, and until then its destination is NaN.
//  - with EXCLUSIVE_GPU, a file's path, the first process to launch a kernel keeps all others out until it
//  ends.
// It says nothing about a GPU's rounding, or speed.

#include <cstddef>
#include <cstdint>
#include <cstring>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are CUDA's.

#define __global__
#define __device__
#define __shared__
#define __grid_constant__
#define __launch_bounds__(...)

struct dim3 {
  unsigned x = 1, y = 1, z = 1;
};

inline dim3 blockDim, blockIdx, threadIdx;

// Both wait for the whole block.
void __syncthreads();
inline void __syncwarp() { __syncthreads(); }

enum cudaError_t : std::uint8_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorInvalidConfiguration,
  cudaErrorDevicesUnavailable
};
enum cudaMemcpyKind : std::uint8_t { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };

struct cudaDeviceProp {
  const char* name;
};

struct cudaKernelNodeParams {
  void* func;
  dim3 gridDim, blockDim;
  void** kernelParams;
  unsigned sharedMemBytes;
};

enum cudaFuncCache : std::uint8_t { cudaFuncCachePreferNone, cudaFuncCachePreferL1 };
inline constexpr unsigned cudaStreamNonBlocking = 1, cudaEventDisableTiming = 2;

using cudaStream_t = struct CUstream_st*;
using cudaEvent_t = struct CUevent_st*;
using cudaGraph_t = struct CUgraph_st*;
using cudaGraphExec_t = struct CUgraphExec_st*;
using cudaGraphNode_t = struct CUgraphNode_st*;

const char* cudaGetErrorString(cudaError_t status);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device);
cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total);
cudaError_t cudaMalloc(void** memory, std::size_t bytes);
cudaError_t cudaFree(void* memory);
cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes);
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind);
cudaError_t cudaDeviceSynchronize();

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             std::size_t shared_bytes, cudaStream_t stream);

cudaError_t cudaMallocHost(void** memory, std::size_t bytes);
cudaError_t cudaFreeHost(void* memory);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream);

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   std::size_t count, const cudaKernelNodeParams* kernel);
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable);
cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* kernel);
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream);

namespace cuda_stand_in {

// What has been asked of the runtime.
struct Calls {
  int launches = 0;  // of a kernel or of a whole graph
  int kernels = 0, graphs_made = 0;
  int waits = 0;  // for all kernels, as copies, allocations and releases do
  std::size_t bytes_waited_for = 0, bytes_streamed = 0;
};
inline Calls calls;

// How to call a kernel of two arguments, which nvcc's runtime is told by the compiler.
struct Signature {
  std::size_t range_bytes, functor_bytes;
  void (*call)(const void* function, const void* range, const void* functor);
};
void declare(const void* function, const Signature& signature);

}  // namespace cuda_stand_in

template <class Range, class Functor>
cudaError_t cudaFuncSetCacheConfig(void (*kernel)(Range, Functor), cudaFuncCache /*preference*/) {
  static_assert(sizeof(Range) + sizeof(Functor) <= 4096, "CUDA's limit on a kernel's arguments");
  cuda_stand_in::declare(
      reinterpret_cast<const void*>(kernel),
      {sizeof(Range), sizeof(Functor), [](const void* function, const void* range, const void* functor) {
         reinterpret_cast<decltype(kernel)>(const_cast<void*>(function))(
             *static_cast<const Range*>(range), *static_cast<const Functor*>(functor));
       }});
  return cudaSuccess;
}

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
