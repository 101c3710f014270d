// Each cheap model's update of the oak, against the physics' steps for the same frame.

#include <benchmark/benchmark.h>

#include "sim/config/experiment_file.h"
#include "sim/dynamics/stand_dynamics.h"
#include "sim/fit/fitting.h"
#include "sim/models/motion_model.h"
#include "sim/tree/tree.h"
#include "tests/benchmarks/fluid_benchmark.h"

namespace bough {
namespace {

// The fit is short, since its quality does not change the cost. Between its four winds, all are blended.
const FitPlan& plan() {
  constexpr std::string_view experiment = R"(
    fluid = {coupling = "off"}
    tree = {species = "oak"}
    compare = {models = ["modal"]}
    fit = {duration = 10.0, speeds = [5, 10], headings_deg = [0, 45]}
  )";
  static const FitPlan once = plan_fit(parse_experiment(experiment, "oak"), Backend::cpu);
  return once;
}

double physics_seconds(const Tree& tree) {
  constexpr int steps_per_frame = 4;
  StandDynamics dynamics(tree, {1.0 / 120, 1.225});
  dynamics.set_uniform_wind({8, 2, 0});
  double least = Bounds::far;
  for (int n = 0; n < 100; ++n) {
    const Stopwatch watch;
    dynamics.step();
    least = min(least, watch.seconds());
  }
  return steps_per_frame * least;
}

void model_update(benchmark::State& state, const char* name) {
  const Tree& oak = plan().scene.stands.front().tree;
  const ModelKind& kind = *find_model(name);
  const Stations stations(oak.skeleton, spread_segments(oak.skeleton, 512));
  const Parameters parameters =
      kind.fitting == ModelKind::Fitting::modal
          ? fit_models(plan(), Backend::cpu).trees.front().models.front().fitted.parameters
          : default_parameters(kind.specs({}));
  const auto model = kind.make({oak, stations}, parameters);
  const std::vector<Vec3f> wind(stations.size(), {8, 2, 0.5F});
  MotionInput input{0, 1.0 / 30, wind, {7, 2, 0}};
  const double seconds = bench::time_each(state, Backend::cpu, "tree", 1, [&] {
    input.time += input.dt;
    model->advance(input);
  });
  state.counters["speed_over_physics"] = physics_seconds(oak) / seconds;
  state.counters["state_bytes"] = static_cast<double>(model->state_bytes());
}

BENCHMARK_CAPTURE(model_update, cross_product, "cross_product")->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(model_update, pivot_painter, "pivot_painter")->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(model_update, quasi_static, "quasi_static")->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(model_update, spring, "spring")->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(model_update, modal, "modal")->Unit(benchmark::kMicrosecond)->Iterations(200'000);

}  // namespace
}  // namespace bough
