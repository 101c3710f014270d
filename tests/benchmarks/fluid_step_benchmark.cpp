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

// The floor under a step: only moving the floats that it must read and write, through as much memory as
// it uses. A stage moves 10 for momentum (7 in the first), 4 for the divergence and 7 for the correction,
// and the two sweeps along z take 4 more; the viscosity takes 4 a step.
void fluid_memory_floor(benchmark::State& state) {
  constexpr int floats_moved = 3 * (10 + 4 + 7 + 4) - 3 + 4;
  constexpr int fields = 12;
  const auto [backend, cells] = bench::begin_case(state);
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
