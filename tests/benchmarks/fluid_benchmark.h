#pragma once

// What the fluid's benchmarks share: their cases and their way of timing.

#include <benchmark/benchmark.h>

#include <optional>
#include <string>
#include <vector>

#include "core/launch.h"
#include "core/timers.h"
#include "tests/benchmarks/fluid_shares.h"

namespace bough::bench {

inline constexpr int on_gpu = 0;  // in place of a thread count

inline void named_cases(benchmark::internal::Benchmark* family) {
  family->ArgNames({"side", "height", "threads"})->Unit(benchmark::kMillisecond)->UseRealTime();
}

inline void one_thread_cases(benchmark::internal::Benchmark* family) {
  named_cases(family);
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

// Runs the benchmark's iterations, and reports the median's ns for each item. The median ignores the moments
// when the machine has other work.
template <class Work>
double time_each(benchmark::State& state, Backend backend, const std::string& item, std::int64_t items,
                 const Work& work) {
  std::vector<double> seconds;
  while (state.KeepRunning()) {
    const Stopwatch watch;
    work();
    synchronize(backend);
    seconds.push_back(watch.seconds());
  }
  state.counters["ns_per_" + item] = 1e9 * median(seconds) / static_cast<double>(items);
  return median(seconds);
}

}  // namespace bough::bench
