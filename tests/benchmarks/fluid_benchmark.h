#pragma once

// What the fluid's benchmarks share: their cases, their wind and their way of timing.

#include <benchmark/benchmark.h>

#include <limits>
#include <optional>
#include <string>

#include "core/launch.h"
#include "core/stopwatch.h"
#include "fluid/wind.h"

namespace bough::bench {

inline constexpr double cell_size = 0.67;  // m
inline constexpr int on_gpu = 0;           // in place of a thread count

inline Wind gusty_wind() {
  return Wind({.speed = 10, .profile = Profile::log, .turbulence_intensity = 0.2, .convection_speed = 10});
}

inline void one_thread_cases(benchmark::internal::Benchmark* family) {
  family->ArgNames({"side", "height", "threads"})->Unit(benchmark::kMillisecond)->UseRealTime();
  family->Args({96, 60, 1})->Args({128, 128, 1});
}

inline void cpu_grid_cases(benchmark::internal::Benchmark* family) {
  one_thread_cases(family);
  family->Args({96, 60, 2})->Args({128, 128, 2});
}

inline void grid_cases(benchmark::internal::Benchmark* family) {
  cpu_grid_cases(family);
  family->Args({96, 60, on_gpu})->Args({256, 256, on_gpu});
}

struct Case {
  std::optional<Backend> backend;  // empty if the case was skipped
  Extent cells;
};

inline Case begin_case(benchmark::State& state) {
  const auto argument = [&](int n) { return static_cast<int>(state.range(n)); };
  const Extent cells{argument(0), argument(0), argument(1)};
  if (argument(2) != on_gpu) {
    cpu::set_thread_count(argument(2));
    return {Backend::cpu, cells};
  }
  const auto reason = cuda::why_unavailable();
  if (!reason) return {Backend::cuda, cells};
  state.SkipWithError(reason->c_str());
  return {std::nullopt, cells};
}

// Seconds. The fastest iteration is the figure to trust on a machine that has other work.
struct Timing {
  double total = 0;
  double fastest = std::numeric_limits<double>::infinity();

  void report(benchmark::State& state, const std::string& item, std::int64_t items) const {
    const double to_ns_per_item = 1e9 / static_cast<double>(items);
    state.counters["ns_per_" + item] = to_ns_per_item * total / static_cast<double>(state.iterations());
    state.counters["fastest"] = to_ns_per_item * fastest;
  }
};

template <class Work>
Timing time_each(benchmark::State& state, Backend backend, const Work& work) {
  Timing timing;
  while (state.KeepRunning()) {
    const Stopwatch watch;
    work();
    synchronize(backend);
    const double seconds = watch.seconds();
    timing.total += seconds;
    timing.fastest = lesser(timing.fastest, seconds);
  }
  return timing;
}

}  // namespace bough::bench
