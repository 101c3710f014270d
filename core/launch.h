#pragma once

// The ways to run a kernel: a functor of (i, j, k) over views, written once for both back ends.
// On the CPU, threads share out rows and each row is one vector loop. No result depends on the number
// of threads, because a row is computed the same way whichever thread gets it.

#include <algorithm>
#include <cstdint>

#include "core/backend.h"
#include "core/cpu.h"
#include "core/cuda.h"
#include "core/extent.h"
#include "core/portable.h"

namespace bough {

namespace detail {

// Rows in a tile: few enough that a stencil's three planes of every field stay in the L2 cache.
inline constexpr int tile_rows = 32;

// Waking the other threads costs about as much as this many elements.
inline int threads_for(Extent extent) { return extent.count() < 4096 ? 1 : cpu::thread_count(); }

template <class Kernel>
BOUGH_KERNEL void run_row(const Kernel& kernel, int nx, int j, int k) {
#pragma omp simd
  for (int i = 0; i < nx; ++i) kernel(i, j, k);
}

// Runs rows [begin, end), counted as j + k ny.
template <class Kernel>
void run_rows(const Kernel& shared, Extent extent, std::int64_t begin, std::int64_t end) {
  cpu::vectorised([&] {
    const Kernel kernel = shared;  // A copy that stores cannot alias, so its members stay in registers.
    const auto [nx, ny, nz] = extent;
    for (int tile = 0; tile < ny; tile += tile_rows) {
      for (std::int64_t k = begin / ny; k * ny < end; ++k) {
        const auto first = static_cast<int>(std::max<std::int64_t>(tile, begin - k * ny));
        const auto last =
            static_cast<int>(std::min<std::int64_t>(std::min(tile + tile_rows, ny), end - k * ny));
        for (int j = first; j < last; ++j) run_row(kernel, nx, j, static_cast<int>(k));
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
  cpu::share_out(std::int64_t{extent.ny} * extent.nz, detail::threads_for(extent),
                 [&](cpu::Share rows) { detail::run_rows(kernel, extent, rows.begin, rows.end); });
}

// A sweep as the GPU runs it: one thread walks each column.
template <class Kernel>
struct Column {
  Kernel kernel;
  int steps;

  BOUGH_KERNEL void operator()(int i, int j, int /*k*/) const {
    for (int k = 0; k < steps; ++k) kernel(i, j, k);
  }
};

// Runs columns (i, j) in any order, but k in rising order within each: for recurrences.
template <class Kernel>
void sweep(Backend backend, Extent extent, const Kernel& shared) {
  if (backend == Backend::cuda)
    return cuda::launch({extent.nx, extent.ny, 1}, Column<Kernel>{shared, extent.nz});
  cpu::share_out(extent.ny, detail::threads_for(extent), [&](cpu::Share rows) {
    cpu::vectorised([&] {
      const Kernel kernel = shared;
      const auto [nx, ny, nz] = extent;
      const auto end = static_cast<int>(rows.end);
      for (auto tile = static_cast<int>(rows.begin); tile < end; tile += detail::tile_rows) {
        const int last = std::min(tile + detail::tile_rows, end);
        for (int k = 0; k < nz; ++k) {
          for (int j = tile; j < last; ++j) detail::run_row(kernel, nx, j, k);
        }
      }
    });
  });
}

// Adds to a sum that other items of the same scatter may also add to. Integers, because their sum does
// not depend on the order in which a GPU's threads arrive.
BOUGH_KERNEL void accumulate(std::int64_t& sum, std::int64_t term) {
#ifdef __CUDA_ARCH__
  atomicAdd(reinterpret_cast<unsigned long long*>(&sum), static_cast<unsigned long long>(term));
#else
  sum += term;
#endif
}

// Runs kernel(item, channel, 0), where the items of one channel may accumulate() into the same place.
// The CPU keeps each channel on one thread, and so needs no atomics.
template <class Kernel>
void scatter(Backend backend, int items, int channels, const Kernel& shared) {
  const Extent extent{items, channels, 1};
  if (backend == Backend::cuda) return cuda::launch(extent, shared);
  cpu::share_out(channels, detail::threads_for(extent), [&](cpu::Share share) {
    cpu::vectorised([&] {
      const Kernel kernel = shared;
      for (auto channel = static_cast<int>(share.begin); channel < share.end; ++channel) {
        for (int item = 0; item < items; ++item) kernel(item, channel, 0);
      }
    });
  });
}

// Some planes k that go through a chain of kernels together. A GPU takes all planes through each kernel
// in turn; a CPU thread takes one plane through all the kernels, while that plane is in its cache.
class PlaneBatch {
 public:
  PlaneBatch(Backend backend, int first, int count, int worker)
      : backend_(backend), first_(first), count_(count), worker_(worker) {}

  // Planes of scratch that a chain over `planes` planes needs.
  static int scratch_planes(Backend backend, int planes) {
    return backend == Backend::cuda ? planes : std::min(planes, cpu::thread_count());
  }

  // This batch's part of a view of scratch planes. On the CPU, every k is the thread's own plane.
  template <class ViewType>
  ViewType scratch(ViewType all) const {
    if (backend_ == Backend::cuda) return all;
    return all.single_plane(worker_);
  }

  template <class Kernel>
  void run(int nx, int ny, const Kernel& kernel) const {
    if (backend_ == Backend::cuda) return cuda::launch({nx, ny, count_}, kernel);
    if (nx > 0 && ny > 0) {
      detail::run_rows(kernel, {nx, ny, 1}, std::int64_t{first_} * ny, std::int64_t{first_ + count_} * ny);
    }
  }

 private:
  Backend backend_;
  int first_, count_, worker_;
};

// Calls chain(batch) for batches that cover all planes, given scratch for `scratch_planes` of them.
template <class Chain>
void for_planes(Backend backend, int planes, int scratch_planes, const Chain& chain) {
  if (backend == Backend::cuda) return chain(PlaneBatch(backend, 0, planes, 0));
  cpu::share_out(planes, scratch_planes, [&](cpu::Share share) {
    for (auto k = static_cast<int>(share.begin); k < share.end; ++k)
      chain(PlaneBatch(backend, k, 1, share.thread));
  });
}

}  // namespace bough
