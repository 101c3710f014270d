#pragma once

#include <cstdint>

// Marks a function that kernels call: it is inlined into the CPU's vector loops and compiled for the GPU.
#ifdef __CUDACC__
#define BOUGH_KERNEL __host__ __device__ __forceinline__
#else
#define BOUGH_KERNEL [[gnu::always_inline]] inline
#endif

// Unrolls a short loop of fixed length, so that its arrays stay in registers and the loop round it
// can be vectorised.
#ifdef __CUDA_ARCH__
#define BOUGH_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define BOUGH_UNROLL
#else
#define BOUGH_UNROLL _Pragma("GCC unroll 16")
#endif

// Vectorises a short loop inside a kernel whose own index cannot be.
#ifdef __CUDACC__
#define BOUGH_SIMD BOUGH_UNROLL
#else
#define BOUGH_SIMD _Pragma("omp simd")
#endif

namespace bough {

// By value, unlike std::min and std::max, whose references keep operands in memory and stop vectorisation.
template <class T>
BOUGH_KERNEL constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
BOUGH_KERNEL constexpr T max(T a, T b) {
  return a < b ? b : a;
}

template <class T>
BOUGH_KERNEL constexpr T clamp(T value, T low, T high) {
  return min(max(value, low), high);
}

template <class T>
BOUGH_KERNEL constexpr T square(T value) {
  return value * value;
}

// Starts to bring the memory at an address into the cache.
BOUGH_KERNEL void prefetch(const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.L2 [%0];" ::"l"(address));
#else
  __builtin_prefetch(address);
#endif
}

// The indices that a kernel runs over: 0 <= i < nx, and so on. Neighbours in i share a vector or a warp.
struct Extent {
  int nx = 1, ny = 1, nz = 1;

  constexpr std::int64_t count() const { return std::int64_t{nx} * ny * nz; }
  constexpr int operator[](int axis) const { return axis == 0 ? nx : axis == 1 ? ny : nz; }
  bool operator==(const Extent&) const = default;
};

}  // namespace bough
