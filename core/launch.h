#pragma once

// The ways to run a kernel: a functor of (i, j, k) over views, written once for both back ends.
// On the CPU, threads share out rows and each row is one vector loop. No result depends on the number
// of threads, because a row is computed the same way whichever thread gets it.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "core/backend.h"
#include "core/cpu.h"
#include "core/cuda.h"
#include "core/portable.h"
#include "core/timers.h"
#include "core/view.h"

namespace bough::cpu {

// Planes to bring into the L2 cache a few lines at a time, while kernels that need no memory are running.
// The processor's own prefetcher cannot know that they come next.
class ReadAhead {
 public:
  void add(const View<float>& view, int k) {
    const float* first = view.origin + k * view.plane;
    planes_.at(count_++) = {first, first + view.plane};
  }

  // Called for each of a kernel's rows. A plane of 128 x 128 is then read in about seven kernels.
  void advance(int rows) {
    constexpr std::ptrdiff_t line = 16;  // floats
    const int lines_per_row = 1 + 160 / rows;
    constexpr int to_l2 = 2;
    for (int n = 0; n < count_; ++n) {
      auto& [next, end] = planes_[n];
      if (end - next < lines_per_row * line) continue;
      for (int m = 0; m < lines_per_row; ++m, next += line) __builtin_prefetch(next, 0, to_l2);
    }
  }

 private:
  struct Remaining {
    const float* next;
    const float* end;
  };
  std::array<Remaining, 4> planes_{};
  int count_ = 0;
};

}  // namespace bough::cpu

namespace bough {

// A kernel may have a member read_ahead(i, j, k) that prefetches what a later index will need.
template <class Kernel>
BOUGH_KERNEL void read_ahead(const Kernel& kernel, int i, int j, int k) {
  if constexpr (requires { kernel.read_ahead(i, j, k); }) kernel.read_ahead(i, j, k);
}

namespace detail {

// Rows in a tile: few enough that a stencil's three planes of every field stay in the L2 cache.
inline constexpr int tile_rows = 32;

// Waking the other threads costs about as much as this many elements.
inline int threads_for(Extent extent) { return extent.count() < 4096 ? 1 : cpu::thread_count(); }

struct Range {
  int begin = 0, end = 0;
};

inline constexpr int lanes = 16;

// g++ allocates registers far better for a loop of known length. Returns the indices done.
template <class Kernel>
int run_vectors(const Kernel& kernel, int nx, int j, int k) {
  int first = 0;
  for (; first + lanes <= nx; first += lanes) {
    read_ahead(kernel, first, j, k);
#pragma omp simd
    for (int lane = 0; lane < lanes; ++lane) kernel(first + lane, j, k);
  }
  return first;
}

template <class Kernel>
void run_row(const Kernel& kernel, int nx, int j, int k) {
  const int first = run_vectors(kernel, nx, j, k);
#pragma omp simd simdlen(lanes / 2)
  for (int i = first; i < nx; ++i) kernel(i, j, k);
}

template <class Kernel>
void run_block(const Kernel& shared, int row_length, Range rows, Range planes,
               cpu::ReadAhead* ahead = nullptr) {
  const KernelTimer::Launch launch(Backend::cpu, typeid(Kernel));
  cpu::vectorised([&] {
    // Copies that stores cannot alias, so that they stay in registers.
    const Kernel kernel = shared;
    const int nx = row_length;
    const auto [first_row, last_row] = rows;
    for (int k = planes.begin; k < planes.end; ++k) {
      for (int j = first_row; j < last_row; ++j) {
        if (ahead != nullptr) ahead->advance(last_row - first_row);
        run_row(kernel, nx, j, k);
      }
    }
  });
}

}  // namespace detail

// Runs every index of the extent, in any order.
template <class Kernel>
void parallel_for(Backend backend, Extent extent, const Kernel& kernel) {
  if (backend == Backend::cuda) return cuda::launch(extent, kernel);
  if (extent.count() == 0) return;
  const bool by_planes = extent.nz > extent.ny;
  cpu::share_out(by_planes ? extent.nz : extent.ny, detail::threads_for(extent), [&](cpu::Share share) {
    const detail::Range part{static_cast<int>(share.begin), static_cast<int>(share.end)};
    if (by_planes) return detail::run_block(kernel, extent.nx, {0, extent.ny}, part);
    detail::run_block(kernel, extent.nx, part, {0, extent.nz});
  });
}

// A sweep's kernel is a recurrence along k: value(i, j, k) = next(operands(i, j, k), value(i, j, k - 1)).
// The CPU takes one step of it along a whole row.
template <class Kernel>
struct Recurrence : Kernel {
  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    this->value(i, j, k) = this->next(this->operands(i, j, k), this->value(i, j, k - 1));
  }
};

// On a GPU one thread walks each column. Columns are too few to hide the memory's latency from one another,
// so each asks for many steps' operands at once.
template <class Kernel>
struct Column {
  static constexpr int at_once = 16;

  Kernel kernel;
  int steps;

  BOUGH_KERNEL void operator()(int i, int j, int /*k*/) const {
    auto value = kernel.value(i, j, -1);
    for (int first = 0; first < steps; first += at_once) {
      std::array<decltype(kernel.operands(i, j, 0)), at_once> operands;
      BOUGH_UNROLL
      for (int n = 0; n < at_once; ++n) operands[n] = kernel.operands(i, j, min(first + n, steps - 1));
      BOUGH_UNROLL
      for (int n = 0; n < at_once; ++n) {
        value = kernel.next(operands[n], value);
        if (first + n < steps) kernel.value(i, j, first + n) = value;
      }
    }
  }
};

// Runs columns (i, j) in any order, but k in rising order within each. Several kernels
// follow one another through each column, which on the CPU is then still in the cache.
template <class... Kernels>
void sweep(Backend backend, Extent extent, const Kernels&... kernels) {
  if (backend == Backend::cuda) {
    return (cuda::launch({extent.nx, extent.ny, 1}, Column<Kernels>{kernels, extent.nz}), ...);
  }
  constexpr int tile_rows = sizeof...(Kernels) == 1 ? detail::tile_rows : 8;
  cpu::share_out(extent.ny, detail::threads_for(extent), [&](cpu::Share rows) {
    for (auto first = static_cast<int>(rows.begin); first < rows.end; first += tile_rows) {
      const auto last = static_cast<int>(std::min<std::int64_t>(first + tile_rows, rows.end));
      (detail::run_block(Recurrence<Kernels>{kernels}, extent.nx, {first, last}, {0, extent.nz}), ...);
    }
  });
}

// Work that recurs with much the same kernels, and that never waits for them. A GPU gets it in one launch.
class LaunchGraph {
 public:
  LaunchGraph() = default;  // for work that does wait
  explicit LaunchGraph(Backend backend) : graphs_(backend == Backend::cuda ? cuda::make_graphs() : nullptr) {}

  template <class Work>
  void run(const Work& work) const {
    if (!graphs_ || KernelTimer::is_active()) return work();
    cuda::begin(*graphs_);
    try {
      work();
    } catch (...) {
      cuda::finish(*graphs_, false);
      throw;
    }
    cuda::finish(*graphs_, true);
  }

 private:
  std::shared_ptr<cuda::Graphs> graphs_;
};

// Adds to a sum that a GPU's other threads may also add to. Integers, because their sum does
// not depend on the order in which a GPU's threads arrive.
BOUGH_KERNEL void accumulate(std::int64_t& sum, std::int64_t term) {
#ifdef __CUDA_ARCH__
  if (term != 0)
    atomicAdd(reinterpret_cast<unsigned long long*>(&sum), static_cast<unsigned long long>(term));
#else
  sum += term;
#endif
}

}  // namespace bough
