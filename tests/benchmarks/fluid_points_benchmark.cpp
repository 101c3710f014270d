// Sampling and spreading for a crown 16 cells wide, with points strung along branches.

#include <benchmark/benchmark.h>

#include "core/random.h"
#include "fluid/point_exchange.h"
#include "tests/benchmarks/fluid_benchmark.h"

namespace bough {
namespace {

constexpr int point_count = 10000;
constexpr Bounds crown{{40, 40, 6}, {56, 56, 22}};  // cells

std::vector<Vec3f> places_along_branches() {
  Random random(1);
  const auto anywhere = [&] {
    return crown.low + 16.0 * Vec3{random.uniform(), random.uniform(), random.uniform()};
  };
  std::vector<Vec3f> places;
  while (places.size() < point_count) {
    const Vec3 base = anywhere();
    const Vec3 step = (anywhere() - base) / 30.0;
    for (int n = 0; n < 10; ++n) places.push_back((base + 1.0 * n * step).as<float>());
  }
  return places;
}

void fluid_points(benchmark::State& state, bool spread) {
  const auto [backend, cells] = bench::begin_case(state);
  if (!backend) return;
  const Flow flow(*backend, {.grid = {cells}}, Wind({.speed = 10}));
  PointExchange exchange(flow, region_around(flow.grid(), crown), 0, point_count);
  std::ranges::copy(places_along_branches(), exchange.crossing().places);
  exchange.sample();
  const auto work = [&] { spread ? exchange.spread() : exchange.sample(); };
  bench::time_each(state, *backend, "point", point_count, work);
}

void point_cases(benchmark::internal::Benchmark* family) {
  bench::named_cases(family);
  for (const int threads : {1, 2, bench::on_gpu}) family->Args({96, 60, threads});
}

BENCHMARK_CAPTURE(fluid_points, sample, false)->Apply(point_cases);
BENCHMARK_CAPTURE(fluid_points, spread, true)->Apply(point_cases);

}  // namespace
}  // namespace bough
