#pragma once

// Chains of kernels over the planes k of a grid. A GPU takes all planes through each kernel in turn.
// A CPU thread takes one plane through all the kernels, so that it comes from memory only once.

#include "core/launch.h"
#include "core/transpose.h"
#include "core/view.h"

namespace bough {

// Planes that go through a chain together.
class PlaneBatch {
 public:
  PlaneBatch(Backend backend, int first, int count, int worker)
      : backend_(backend), first_(first), count_(count), worker_(worker) {}

  // Planes of scratch that a chain over `planes` planes needs.
  static int scratch_planes(Backend backend, int planes) {
    return backend == Backend::cuda ? planes : lesser(planes, cpu::thread_count());
  }

  // This batch's part of a view of scratch planes. On the CPU, every k is the thread's own plane.
  View<float> scratch(const View<float>& all) const {
    return backend_ == Backend::cuda ? all : all.single_plane(worker_);
  }

  int first() const { return first_; }
  bool holds(int k) const { return k >= first_ && k < first_ + count_; }

  // Those of its planes that lie among `count` from `first`. Kernels see k counted from `first`.
  PlaneBatch among(int first, int count) const {
    const int begin = greater(first_ - first, 0);
    return {backend_, begin, greater(lesser(first_ + count_ - first, count) - begin, 0), worker_};
  }

  // The same planes, but on the CPU their kernels also advance `ahead`.
  PlaneBatch reading(cpu::ReadAhead& ahead) const {
    PlaneBatch result = *this;
    result.ahead_ = &ahead;
    return result;
  }

  template <class Kernel>
  void run(int nx, int ny, const Kernel& kernel) const {
    if (Extent{nx, ny, count_}.count() == 0) return;
    if (backend_ == Backend::cuda) return cuda::launch({nx, ny, count_}, kernel);
    detail::run_block(kernel, nx, {0, ny}, {first_, first_ + count_}, ahead_);
  }

  // to(i, j, k) = from(j, i, k) for i < nx and j < ny.
  void transpose(int nx, int ny, const View<float>& from, const View<float>& to) const {
    if (backend_ == Backend::cuda || lesser(nx, ny) < cpu::transpose_block)
      return run(nx, ny, Transpose{from, to});
    for (int k = first_; k < first_ + count_; ++k)
      cpu::transpose(nx, ny, from.single_plane(k), to.single_plane(k));
  }

 private:
  Backend backend_;
  int first_, count_, worker_;
  cpu::ReadAhead* ahead_ = nullptr;
};

// Calls lead(batch) and follow(batch) for batches that cover all planes, given scratch for `scratch_planes`
// of them. A plane follows only once it and both its neighbours have led. Scratch lasts for one call.
template <class Lead, class Follow>
void for_planes(Backend backend, int planes, int scratch_planes, const Lead& lead, const Follow& follow) {
  if (backend == Backend::cuda) {
    const PlaneBatch all(backend, 0, planes, 0);
    lead(all);
    return follow(all);
  }
  const auto plane = [](std::int64_t k, cpu::Share share) {
    return PlaneBatch(Backend::cpu, static_cast<int>(k), 1, share.thread);
  };
  cpu::share_out(planes, scratch_planes, [&](cpu::Share share) {
    for (std::int64_t k = share.begin; k < share.end; ++k) {
      lead(plane(k, share));
      if (k - 1 > share.begin) follow(plane(k - 1, share));
    }
  });
  // The two ends of a share wait for their neighbours' threads.
  cpu::share_out(planes, scratch_planes, [&](cpu::Share share) {
    follow(plane(share.end - 1, share));
    if (share.begin < share.end - 1) follow(plane(share.begin, share));
  });
}

}  // namespace bough
