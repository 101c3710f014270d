#pragma once

// Chains of kernels over the planes k of a grid. A GPU takes all planes through each kernel in turn.
// A CPU thread takes one plane through all the kernels, so that it comes from memory only once.

#include <functional>
#include <vector>

#include "core/cpu.h"
#include "core/launch.h"
#include "core/timers.h"
#include "core/transpose.h"
#include "core/view.h"

namespace bough::cpu {

// The consecutive planes that each thread takes. A thread keeps its planes from pass to pass, so that they
// stay in its caches. The borders drift until all threads finish together: cores that are shared with
// other work, or of two kinds, can differ in speed by half.
class PlaneShares {
 public:
  PlaneShares(int planes, int threads);

  int planes() const { return borders_.back(); }
  int threads() const { return static_cast<int>(seconds_.size()); }
  // Never empty.
  Share of(int thread) const { return {borders_[thread], borders_[thread + 1], thread}; }

  // Each thread may report its own time while the others do.
  void add_time(int thread, double seconds) { seconds_[thread] += seconds; }
  // Moves the borders toward those at which the times since the last call would have been equal.
  void balance();

 private:
  void place_borders();

  std::vector<int> borders_;
  std::vector<double> parts_, seconds_;  // the parts add up to one
};

}  // namespace bough::cpu

namespace bough {

// Planes that go through a chain together.
class PlaneBatch {
 public:
  PlaneBatch(Backend backend, int first, int count, int worker, bool continues = false)
      : backend_(backend), first_(first), count_(count), worker_(worker), continues_(continues) {}

  // Planes of scratch that a chain over `planes` planes needs.
  static int scratch_planes(Backend backend, int planes) {
    return backend == Backend::cuda ? planes : min(planes, cpu::thread_count());
  }

  // This batch's part of a view of scratch planes. On the CPU, every k is the thread's own plane.
  View<float> scratch(const View<float>& all) const {
    return backend_ == Backend::cuda ? all : all.single_plane(worker_);
  }

  Backend backend() const { return backend_; }
  int first() const { return first_; }
  int count() const { return count_; }
  bool holds(int k) const { return k >= first_ && k < first_ + count_; }
  // Whether the plane before it in the pass has just led with the same scratch.
  bool continues() const { return continues_; }

  // Those of its planes that lie among `count` from `first`. Kernels see k counted from `first`.
  PlaneBatch among(int first, int count) const {
    const int begin = max(first_ - first, 0);
    return {backend_, begin, max(min(first_ + count_ - first, count) - begin, 0), worker_};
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
    run_on_cpu(nx, ny, kernel);
  }
  // For a kernel that a GPU never gets.
  template <class Kernel>
  void run_on_cpu(int nx, int ny, const Kernel& kernel) const {
    detail::run_block(kernel, nx, {0, ny}, {first_, first_ + count_}, ahead_);
  }

  // to(i, j, k) = from(j, i, k) for i < nx and j < ny.
  void transpose(int nx, int ny, const View<float>& from, const View<float>& to) const {
    if (backend_ == Backend::cuda || min(nx, ny) < cpu::transpose_block)
      return run(nx, ny, Transpose{from, to});
    for (int k = first_; k < first_ + count_; ++k)
      cpu::transpose(nx, ny, from.single_plane(k), to.single_plane(k));
  }

 private:
  Backend backend_;
  int first_, count_, worker_;
  bool continues_;
  cpu::ReadAhead* ahead_ = nullptr;
};

// One pass through all the planes. Passes that alternate in direction start where the cache is still warm.
struct PlanePass {
  enum class Direction : std::uint8_t { upward, downward };

  Backend backend;
  cpu::PlaneShares& shares;
  Direction direction = Direction::upward;
  // For a slab to meet its neighbours: once all planes have led, before the pass's first follows; and once
  // all have followed, before either end finishes.
  std::function<void()> after_lead, after_follow;

  static void nothing(const PlaneBatch& /*batch*/) {}

  // Calls each function with batches that cover all planes. A plane follows once it and the one before it
  // have led, and finishes once it and both its neighbours have followed.
  template <class Lead, class Follow = decltype(nothing), class Finish = decltype(nothing)>
  void run(const Lead& lead, const Follow& follow = nothing, const Finish& finish = nothing) const {
    if (backend == Backend::cuda) {
      const PlaneBatch all(backend, 0, shares.planes(), 0);
      lead(all);
      if (after_lead) after_lead();
      follow(all);
      if (after_follow) after_follow();
      return finish(all);
    }
    for_each_share([&](cpu::Share share, int count) {
      const Stopwatch watch;
      for (int n = 0; n < count; ++n) {
        lead(plane(n, share));
        if (n > 0) follow(plane(n, share));
        if (n > 2) finish(plane(n - 1, share));
      }
      shares.add_time(share.thread, watch.seconds());
    });
    // The ends of a share had to wait for the neighbouring shares.
    if (after_lead) after_lead();
    for_each_share([&](cpu::Share share, int /*count*/) { follow(plane(0, share)); });
    if (after_follow) after_follow();
    for_each_share([&](cpu::Share share, int count) {
      for (int n = 0; n < count; ++n) {
        if (n < 2 || n == count - 1) finish(plane(n, share));
      }
    });
  }

 private:
  template <class Body>
  void for_each_share(const Body& body) const {
    cpu::share_out(shares.threads(), shares.threads(), [&](cpu::Share one) {
      const cpu::Share share = shares.of(one.thread);
      body(share, static_cast<int>(share.end - share.begin));
    });
  }

  PlaneBatch plane(int n, cpu::Share share) const {
    const auto k = static_cast<int>(direction == Direction::upward ? share.begin + n : share.end - 1 - n);
    return {Backend::cpu, k, 1, share.thread, n > 0};
  }
};

}  // namespace bough
