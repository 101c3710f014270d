#include <benchmark/benchmark.h>

#include <algorithm>

#include "fluid/flow.h"
#include "tests/benchmarks/fluid_benchmark.h"

namespace bough {
namespace {

void time_steps(benchmark::State& state, Flow& flow) {
  const std::int64_t cells = flow.grid().cells.count();
  state.counters["seconds_per_step"] =
      bench::time_each(state, flow.backend(), "cell", cells, [&] { flow.step(flow.stable_step()); });
  state.counters["time_step"] = flow.time() / static_cast<double>(state.iterations());
  state.counters["bytes_per_cell"] = static_cast<double>(buffer_bytes_in_use()) / static_cast<double>(cells);
}

// A gusty 10 m/s log wind through an empty tunnel.
void fluid_tunnel(benchmark::State& state) {
  const auto [backend, cells] = bench::begin_case(state);
  if (!backend) return;
  Flow flow(*backend, {.grid = {cells, bench::cell_size}}, bench::gusty_wind());
  time_steps(state, flow);
}
BENCHMARK(fluid_tunnel)->Apply(bench::grid_cases)->Args({192, 150, 1})->Args({256, 320, 1})->Iterations(25);

double kinetic_energy(const Flow& flow) {
  const Extent cells = flow.grid().cells;
  double sum = 0;
  for (const Field& component : flow.velocity().components) {
    const Field copy = component.copy_to_host();
    const View<float> u = copy.view();
    for (int n = 0; n < cells.count(); ++n)
      sum += square(u(n % cells.nx, n / cells.nx % cells.ny, n / cells.nx / cells.ny));
  }
  return sum / 2 / static_cast<double>(cells.count());
}

// The flow on which the peers are timed (scripts/bough/benchmark/vortex.py), with the subgrid model on.
void fluid_vortex(benchmark::State& state) {
  const auto [backend, cells] = bench::begin_case(state);
  if (!backend) return;
  constexpr Side periodic{SideKind::periodic};
  Flow flow(*backend,
            {.grid = {cells, 2 * pi / cells.nx},
             .sides = {periodic, periodic, periodic, periodic},
             .viscosity = 1.0 / 1600,
             .rough_ground = false},
            Wind({}));
  flow.assign([](const Vec3& p) {
    return std::cos(p.z) * Vec3{std::sin(p.x) * std::cos(p.y), -std::cos(p.x) * std::sin(p.y), 0};
  });
  time_steps(state, flow);
  state.counters["energy"] = kinetic_energy(flow);
}
BENCHMARK(fluid_vortex)->Apply(bench::named_cases)->ArgsProduct({{128}, {128}, {1, 2}})->Iterations(25);

// A yardstick: plain copies of as many floats as a step reads and writes, through as much memory as it uses.
// A stage moves 10 for momentum (7 in the first), 1 for the divergence, 2 along z and 8 for the correction;
// the viscosity moves 4 a step.
void fluid_memory_floor(benchmark::State& state) {
  constexpr int floats_moved = 3 * (10 + 1 + 2 + 8) - 3 + 4;
  constexpr int fields = 12;
  const Extent cells = bench::begin_case(state).cells;
  const Buffer<float> memory(Backend::cpu, fields * cells.count());
  bench::time_each(state, Backend::cpu, "cell", cells.count(), [&] {
    cpu::share_out(cells.count(), cpu::thread_count(), [&](cpu::Share share) {
      for (int copy = 0; copy < floats_moved / 2; ++copy) {
        const float* from = memory.data() + 2 * copy % fields * cells.count();
        float* to = memory.data() + (2 * copy + 1) % fields * cells.count();
        std::copy(from + share.begin, from + share.end, to + share.begin);
      }
    });
    benchmark::ClobberMemory();
  });
}
BENCHMARK(fluid_memory_floor)->Apply(bench::cpu_grid_cases);

}  // namespace
}  // namespace bough
