// The step of an oak by itself and of a thousand copies, each with its gusts, on one thread.

#include <benchmark/benchmark.h>

#include "sim/config/experiment_file.h"
#include "sim/fit/fit.h"
#include "sim/step/simulation.h"
#include "tests/benchmarks/fluid_benchmark.h"

namespace bough {
namespace {

void tree_step(benchmark::State& state, const std::string& scatter) {
  cpu::set_thread_count(1);
  const Scene scene =
      make_scene(parse_experiment("run.spin_up = 0\nfluid.coupling = 'off'\n[[tree]]\n" + scatter, "oaks"));
  Simulation simulation(scene, Backend::cpu);
  const std::int64_t steps = simulation.steps_ahead();
  bench::time_each(state, Backend::cpu, "segment", steps * static_cast<std::int64_t>(scene.segments()),
                   [&] { simulation.advance(simulation.step() + steps); });
}

BENCHMARK_CAPTURE(tree_step, alone, "")->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(tree_step, copies, "[[scatter]]\ncell_size = 10\nbounds = [[0, 0, 0], [400, 250, 0]]")
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace bough
