#pragma once

// Kernels over batches of sixteen lanes, for work that is a long recurrence in each lane. The CPU gives a
// thread a whole batch, as vectors. A GPU gives each lane a thread.

#include <array>
#include <utility>

#include "core/launch.h"

namespace bough {

inline constexpr int lane_count = 16;

// A struct of floats for each lane, stored member by member. Plain scalar code between get() and set(),
// inside for_lanes(), then compiles to vector instructions of any width. With a width of one, every lane has
// the same value.
template <class T, int Width = lane_count>
class Lanes {
  static constexpr std::size_t floats =
      sizeof(T) / sizeof(float);  // NOLINT(bugprone-sizeof-expression): T may be float
  using Flat = std::array<float, floats>;
  using Members = std::make_index_sequence<floats>;

 public:
  BOUGH_KERNEL T get(int lane) const { return get(Width == 1 ? 0 : lane, Members{}); }
  BOUGH_KERNEL void set(int lane, const T& value) {
    set(Width == 1 ? 0 : lane, __builtin_bit_cast(Flat, value), Members{});
  }
  // To zero, without a branch.
  BOUGH_KERNEL void clear_if(bool wanted, int lane) { clear_if(wanted, Width == 1 ? 0 : lane, Members{}); }

 private:
  template <std::size_t... Member>
  BOUGH_KERNEL void clear_if(bool wanted, int lane, std::index_sequence<Member...> /*all*/) {
    ((values_[Member][lane] = wanted ? 0.0F : values_[Member][lane]), ...);
  }
  template <std::size_t... Member>
  BOUGH_KERNEL T get(int lane, std::index_sequence<Member...> /*all*/) const {
    return __builtin_bit_cast(T, Flat{values_[Member][lane]...});
  }
  template <std::size_t... Member>
  BOUGH_KERNEL void set(int lane, const Flat& flat, std::index_sequence<Member...> /*all*/) {
    ((values_[Member][lane] = flat[Member]), ...);
  }

  alignas(sizeof(float) * Width) std::array<std::array<float, Width>, floats> values_{};
};

// Marks a lambda that is run for each lane. It vectorises only if inlined, and it is too long for that to
// happen unasked.
#define BOUGH_LANE __attribute__((always_inline))

// Call within cpu::vectorised(). No lane may read what another writes.
template <class Body>
BOUGH_KERNEL void for_lanes(const Body& body, int count = lane_count) {
#ifndef __CUDACC__
#pragma omp simd
#endif
  for (int lane = 0; lane < count; ++lane) body(lane);
}

// For an array's element that a lane loop is to use. If GCC 12 can see the indexing, it keeps a pointer to
// each member on the stack, which takes a third of a step's instructions.
template <class T>
BOUGH_KERNEL T& pinned(T& element) {
  T* address = &element;
#ifndef __CUDACC__
  asm("" : "+r"(address));
#endif
  return *address;
}

// The lanes of a batch that one thread works on. A kernel takes this or a GPU's OneLane, and keeps what it
// carries from one loop to the next in a Local.
struct AllLanes {
  template <class T>
  using Local = Lanes<T>;
  static constexpr bool has_all = true;

  template <class Body>
  BOUGH_KERNEL void each(const Body& body) const {
    for_lanes(body);
  }
  // Without vectors, for a body that reaches all over memory.
  template <class Body>
  BOUGH_KERNEL void first(int count, const Body& body) const {
    for (int lane = 0; lane < count; ++lane) body(lane);
  }
  // Calls body(n) for each n up to `count`, in whichever lane.
  template <class Body>
  BOUGH_KERNEL void share(int count, const Body& body) const {
    for (int n = 0; n < count; ++n) body(n);
  }
  // After this, each lane can read what any has written. All of a launch's batches must come here alike.
  BOUGH_KERNEL static void meet() {}
};

// Gives each lane a GPU's thread, in cuda_launch.cuh.
template <class Kernel>
struct PerLane {
  Kernel kernel;
};

// Batches that go through a chain of kernels together: on a GPU all of them, and on the CPU one, which then
// stays in the cache.
struct BatchRange {
  Backend backend = Backend::cpu;
  int first = 0, count = 1;
  int worker = 0;  // differs between the CPU's threads

  // Calls kernel(lanes, batch).
  template <class Kernel>
  void run(const Kernel& shared) const {
    if (backend == Backend::cuda) return cuda::launch({count * lane_count}, PerLane<Kernel>{shared});
    cpu::vectorised([&] {
      const Kernel kernel = shared;  // a copy that stores cannot alias
      for (int batch = first; batch < first + count; ++batch) kernel(AllLanes{}, batch);
    });
  }
};

}  // namespace bough
