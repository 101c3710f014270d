#include <benchmark/benchmark.h>

#include <algorithm>

#include "fluid/flow.h"
#include "tests/benchmarks/fluid_benchmark.h"

namespace bough {
namespace {

// A gusty 10 m/s log wind through an empty tunnel.
void fluid_step(benchmark::State& state) {
  const auto [backend, cells] = bench::begin_case(state);
  if (!backend) return;
  Flow flow(*backend, {.grid = {cells, bench::cell_size}}, bench::gusty_wind());
  const bench::Timing timing = bench::time_each(state, *backend, [&] { flow.step(flow.stable_step()); });
  timing.report(state, "cell", cells.count());
  state.counters["s_per_simulated_s"] = timing.total / flow.time();
  state.counters["bytes_per_cell"] =
      static_cast<double>(buffer_bytes_in_use()) / static_cast<double>(cells.count());
}
BENCHMARK(fluid_step)->Apply(bench::grid_cases);

// A yardstick: plain copies of as many floats as a step reads and writes, through as much memory as it uses.
// A stage moves 10 for momentum (7 in the first), 1 for the divergence, 2 along z and 8 for the correction;
// the viscosity moves 4 a step.
void fluid_memory_floor(benchmark::State& state) {
  constexpr int floats_moved = 3 * (10 + 1 + 2 + 8) - 3 + 4;
  constexpr int fields = 12;
  const Extent cells = bench::begin_case(state).cells;
  const Buffer<float> memory(Backend::cpu, fields * cells.count());
  const bench::Timing timing = bench::time_each(state, Backend::cpu, [&] {
    cpu::share_out(cells.count(), cpu::thread_count(), [&](cpu::Share share) {
      for (int copy = 0; copy < floats_moved / 2; ++copy) {
        const float* from = memory.data() + 2 * copy % fields * cells.count();
        float* to = memory.data() + (2 * copy + 1) % fields * cells.count();
        std::copy(from + share.begin, from + share.end, to + share.begin);
      }
    });
    benchmark::ClobberMemory();
  });
  timing.report(state, "cell", cells.count());
}
BENCHMARK(fluid_memory_floor)->Apply(bench::cpu_grid_cases);

}  // namespace
}  // namespace bough
