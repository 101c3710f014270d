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

void fluid_kernels(benchmark::State& state) {
  const Extent cells = bench::begin_case(state).cells;
  Flow flow(Backend::cpu, {.grid = {cells, bench::cell_size}}, bench::gusty_wind());
  std::vector<bench::KernelShare> shares;
  while (state.KeepRunning()) shares = bench::kernel_shares(flow, 25);
  for (const auto& [name, nanoseconds, bytes] : shares) {
    state.counters["ns of " + std::string(name)] = nanoseconds;
    state.counters["bytes of " + std::string(name)] = bytes;
  }
}
BENCHMARK(fluid_kernels)->Apply(bench::one_thread_cases)->Iterations(1);

// The yardstick of bandwidth: plain copies among as many fields as a step uses. Bytes count as they are read,
// and again as they are written.
void fluid_copy(benchmark::State& state) {
  constexpr int fields = 12;
  const std::int64_t cells = bench::begin_case(state).cells.count();
  const Buffer<float> memory(Backend::cpu, fields * cells);
  bench::time_each(state, Backend::cpu, "byte", static_cast<std::int64_t>(memory.size() * sizeof(float)),
                   [&] {
                     cpu::share_out(cells, cpu::thread_count(), [&](cpu::Share share) {
                       for (int field = 0; field < fields; field += 2) {
                         float* from = memory.data() + field * cells;
                         std::copy(from + share.begin, from + share.end, from + cells + share.begin);
                       }
                     });
                     benchmark::ClobberMemory();
                   });
}
BENCHMARK(fluid_copy)->Apply(bench::cpu_grid_cases);

}  // namespace
}  // namespace bough
