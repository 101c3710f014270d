#include "fluid/point_exchange.h"

#include <cmath>
#include <limits>

#include "core/random.h"
#include "tests/fluid/flow_support.h"
#include "tests/support/backends.h"

namespace bough::test {
namespace {

constexpr Grid small_grid{{16, 12, 10}};
constexpr Bounds crown{{3.2, 2.9, 2.5}, {11.7, 8.1, 7.0}};

struct Points {
  std::vector<Vec3f> places;
  std::vector<PointValues> values;
};

Points random_points(const Bounds& bounds, int count) {
  Random random(1);
  Points points{{bounds.low.as<float>(), bounds.high.as<float>()}, std::vector<PointValues>(count)};
  points.places.resize(count);
  for (int n = 0; n < count; ++n) {
    for (int c = 0; c < 3 && n >= 2; ++c)
      points.places[n][c] = static_cast<float>(random.uniform(bounds.low[c], bounds.high[c]));
    for (float& value : points.values[n]) value = static_cast<float>(random.uniform(-1, 2));
  }
  return points;
}

std::vector<PointValues> samples_at(PointExchange& exchange, const std::vector<Vec3f>& places) {
  std::ranges::copy(places, exchange.crossing().places);
  exchange.sample();
  return {exchange.crossing().values, exchange.crossing().values + places.size()};
}

// Points are spread from where they were sampled.
void spread(PointExchange& exchange, const std::vector<Vec3f>& places,
            const std::vector<PointValues>& values) {
  samples_at(exchange, places);
  std::ranges::copy(values, exchange.crossing().values);
  exchange.spread();
}

class Exchange : public OnEachBackend {
 protected:
  static Flow periodic_flow() {
    return {backend(), plain_settings(small_grid, periodic_sides, 0), still_air()};
  }

  // The sum of the spread force's component times a weight for each cell of the grid.
  static double weighted_sum(const BodyForce& force, int component,
                             const std::function<double(Index3)>& weight) {
    const Velocity copy(backend(), small_grid.cells);
    parallel_for(backend(), force.region.cells, ApplyBodyForce{force, copy.view(), 1});
    const Field field = copy[component].copy_to_host();
    double sum = 0;
    for_each_cell(small_grid.cells, [&](Index3 cell) { sum += field.view()(cell) * weight(cell); });
    return sum;
  }
};
BOUGH_TEST_ON_EACH_BACKEND(Exchange);

TEST_P(Exchange, SamplingIsExactForALinearField) {
  const auto linear = [](const Vec3& p) {
    return Vec3{1 + 0.1 * p.x + 0.2 * p.y, 0.3 * p.z - 0.4 * p.x, 0.5 * p.y - 0.1 * p.z};
  };
  const Flow flow = periodic_flow();
  for (int c = 0; c < 3; ++c) {
    // No projection would leave this field alone.
    const_cast<Field&>(flow.velocity()[c]).assign([&](Index3 cell) {
      return static_cast<float>(linear(small_grid.face_position(c, cell))[c]);
    });
  }
  const Points points = random_points(crown, 100);
  PointExchange exchange(flow, region_around(small_grid, crown), 0, 100);
  const std::vector<PointValues> samples = samples_at(exchange, points.places);
  for (int n = 0; n < 100; ++n) {
    for (int c = 0; c < 3; ++c) ASSERT_NEAR(samples[n][c], linear(points.places[n].as<double>())[c], 2e-6);
  }
}

TEST_P(Exchange, SpreadingConservesForceEvenOfPointsThatStray) {
  const Flow flow = periodic_flow();
  for (const Bounds& bounds : {crown, small_grid.bounds()}) {
    PointExchange exchange(flow, region_around(small_grid, bounds), 0, 1000);
    const Points points = random_points({{-3, -3, -3}, {20, 15, 12}}, 1000);
    // Twice, since the second force must replace the first.
    for (int n = 0; n < 2; ++n) spread(exchange, points.places, points.values);
    for (int c = 0; c < 3; ++c) {
      double total = 0;
      for (const PointValues& value : points.values) total += value[c];
      EXPECT_NEAR(weighted_sum(exchange.force(), c, [](Index3) { return 1; }) / total, 1, 1e-6);
    }
  }
}

TEST_P(Exchange, SpreadingIsTheAdjointOfSampling) {
  Flow flow = periodic_flow();
  stir(flow, 1);
  const Snapshot velocity(flow);
  const Points points = random_points(crown, 50);
  PointExchange exchange(flow, region_around(small_grid, crown), 0, 50);
  spread(exchange, points.places, points.values);
  const std::vector<PointValues> samples = samples_at(exchange, points.places);
  for (int c = 0; c < 3; ++c) {
    double work = 0;
    for (int n = 0; n < 50; ++n) work += double{samples[n][c]} * points.values[n][c];
    EXPECT_NEAR(weighted_sum(exchange.force(), c, [&](Index3 cell) { return velocity(c, cell); }), work,
                2e-6);
  }
}

TEST_P(Exchange, ScalarComesBackThroughTheSplineTwice) {
  const Flow flow = periodic_flow();
  PointExchange exchange(flow, region_around(small_grid, crown), 0, 2);
  spread(exchange, std::vector<Vec3f>{{5.5F, 4.5F, 3.5F}}, std::vector<PointValues>{{0, 0, 0, 1}, {}});
  const auto samples = samples_at(exchange, {{5.5F, 4.5F, 3.5F}, {8.5F, 4.5F, 3.5F}});
  // At a node the spline's weights are 1/8, 3/4 and 1/8.
  EXPECT_NEAR(samples[0][3], std::pow(38.0 / 64, 3), 1e-7);
  EXPECT_EQ(samples[1][3], 0);
}

TEST_P(Exchange, AirGainsTheImpulseOfThePoints) {
  Flow flow = periodic_flow();
  const Points points = random_points(crown, 300);
  PointExchange exchange(flow, region_around(small_grid, crown), 0, 300);
  spread(exchange, points.places, points.values);
  run_until(flow, 0.1, &exchange.force());
  for (int c = 0; c < 2; ++c) {
    double impulse = 0;
    for (const PointValues& value : points.values) impulse += 0.1 * value[c];
    EXPECT_NEAR(Snapshot(flow).mean()[c] * small_grid.cells.count() / impulse, 1, 1e-6);
  }
}

TEST_P(Exchange, PlacesThatAreNotFiniteStayInsideTheGrid) {
  const Flow flow(backend(), {.grid = small_grid}, steady_wind(5));
  PointExchange exchange(flow, region_around(small_grid, crown), 0, 2);
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const std::vector<Vec3f> places{{nan, nan, nan}, {infinity, -infinity, 1e30F}};
  spread(exchange, places, std::vector(2, PointValues{1, 1, 1, 1}));
  EXPECT_NEAR(weighted_sum(exchange.force(), 0, [](Index3) { return 1; }), 2, 1e-6);
  for (const PointValues& sample : samples_at(exchange, places)) EXPECT_FLOAT_EQ(sample[0], 5);
}

TEST_P(Exchange, TakesNoPoints) {
  const Flow flow = periodic_flow();
  const std::size_t before = buffer_bytes_in_use();
  PointExchange exchange(flow, region_around(small_grid, crown), 0, 0);
  EXPECT_EQ(buffer_bytes_in_use() - before, PointExchange::bytes_for(exchange.force().region));
  exchange.sample();
  exchange.spread();
  EXPECT_EQ(weighted_sum(exchange.force(), 0, [](Index3) { return 1; }), 0);
}

}  // namespace
}  // namespace bough::test
