#include <algorithm>

#include "core/random.h"
#include "sim/config/experiment_file.h"
#include "sim/scene/land.h"
#include "sim/scene/planting.h"
#include "tests/core/input_error.h"
#include "tests/support/backends.h"
#include "tests/support/files.h"

namespace bough {
namespace {

using testing::HasSubstr;

// A ball of radius 10 in the air, over a plain.
constexpr std::string_view ball = R"(
[[shape]]
kind = "sphere"
position = [0, 0, 20]
size = [20, 20, 20]
[[scatter]]
grass = true
method = "surface"
cell_size = 0.5
bounds = [[-12, -12, 8], [12, 12, 32]]
)";

constexpr std::string_view hillside = R"(
[[shape]]
size = [100, 100, 30]
[[scatter]]
grass = true
cell_size = 0.5
bounds = [[-50, -50, -1], [50, 50, 40]]
)";

Scattered scattered(std::string_view experiment, const std::vector<std::string>& settings = {}) {
  Scene scene{.experiment = parse_experiment(experiment, "test.toml", settings)};
  scene.land = lay_terrain(scene.experiment, scene.warnings);
  return scatter_over(scene).back();
}

double count_of(const ScatterPoints& points, const std::function<bool(const Vec3&)>& holds) {
  return static_cast<double>(std::ranges::count_if(points, holds, &ScatterPoint::position));
}

TEST(Scatter, PointsCoverABallEvenlyWithinTheToleranceAndTakeItsNormals) {
  const ScatterPoints points = scattered(ball, {"scatter.tolerance=1e-4"}).points;
  for (const ScatterPoint& point : points) {
    const Vec3 arm = point.position - Vec3{0, 0, 20};
    ASSERT_NEAR(norm(arm), 10, 1e-4);
    ASSERT_LT(norm(point.normal.as<double>() - arm / 10), 1e-4);
  }
  // Archimedes: zones of equal height have equal areas, the underside's too.
  const double quarter = pi * 100 / square(0.5);
  for (const double low : {10, 15, 20, 25})
    EXPECT_NEAR(count_of(points, [&](const Vec3& at) { return at.z >= low && at.z < low + 5; }), quarter,
                0.08 * quarter);
}

TEST(Scatter, GridPointsLieOnASquaredCosineWithItsNormals) {
  const ScatterPoints points = scattered(hillside).points;
  EXPECT_EQ(points.size(), 40'000);
  for (const ScatterPoint& point : points) {
    const double radius = std::hypot(point.position.x, point.position.y);
    const double phase = pi * min(radius, 50.0) / 100;
    ASSERT_NEAR(point.position.z, 30 * square(std::cos(phase)), 0.01);
    const double slope = 30 * pi / 100 * std::sin(2 * phase) / radius;
    ASSERT_LT(norm(point.normal.as<double>() -
                   normalized(Vec3{slope * point.position.x, slope * point.position.y, 1})),
              1e-4);
  }
}

TEST(Scatter, PointsThatCannotReachTheSurfaceAreDropped) {
  const ScatterPoints near =
      scattered(ball, {"scatter.max_steps=0", "scatter.kill_distance=0.05", "scatter.update_normal=false"})
          .points;
  EXPECT_LT(near.size(), scattered(ball).points.size() / 4);
  for (const ScatterPoint& point : near) {
    ASSERT_NEAR(norm(point.position - Vec3{0, 0, 20}), 10, 0.0501);
    ASSERT_EQ(point.normal, (Vec3f{0, 0, 1}));
  }
}

TEST(Scatter, NeitherChunksNorThreadsChangeAPointAndSpacingHoldsAcrossChunks) {
  for (const std::string_view experiment : {ball, hillside}) {
    const auto with_chunks = [&](int cells, int threads) {
      const test::ThreadCount count(threads);
      return scattered(experiment, {"scatter.min_spacing=2", "scatter.density=0.8",
                                    "scatter.density_noise=0.5", "scatter.scale=[0.5,2]",
                                    "scatter.lean_deg=10", "scatter.chunk_cells=" + std::to_string(cells)})
          .points;
    };
    const auto is_same = [](const ScatterPoint& a, const ScatterPoint& b) {
      return a.position == b.position && a.up == b.up && a.yaw_deg == b.yaw_deg && a.scale == b.scale;
    };
    const ScatterPoints points = with_chunks(3, 3);
    ASSERT_GT(points.size(), 100);
    EXPECT_TRUE(std::ranges::equal(points, with_chunks(4096, 1), is_same));
    EXPECT_TRUE(std::ranges::equal(points, with_chunks(17, 2), is_same));
    for (const ScatterPoint& point : points)
      ASSERT_EQ(count_of(points, [&](const Vec3& other) { return norm(other - point.position) < 2; }), 1);
  }
}

TEST(Scatter, HalvingTheCellSamplesEightTimesAsOftenInAVolumeAndFourOnAGrid) {
  const auto growth = [](std::string_view experiment) {
    return static_cast<double>(scattered(experiment, {"scatter.cell_size=0.25"}).samples) /
           static_cast<double>(scattered(experiment).samples);
  };
  EXPECT_NEAR(growth(ball), 8, 0.4);
  EXPECT_EQ(growth(hillside), 4);
}

TEST(Scatter, FiltersKeepWhatTheyName) {
  for (const ScatterPoint& point :
       scattered(hillside, {"scatter.slope_deg=[10,25]", "scatter.height=[15,40]"}).points) {
    ASSERT_GE(point.position.z, 15);
    ASSERT_NEAR(std::acos(point.normal.z), radians(17.5), radians(7.501));
  }
  const ScatterPoints ring =
      scattered(hillside, {"scatter.brushes=[[10,0,30]]", "scatter.erasers=[[10,0,10]]",
                           "scatter.brush_softness=0", "scatter.density=0.5"})
          .points;
  const double expected = 0.5 * pi * (900 - 100) / square(0.5);
  EXPECT_NEAR(static_cast<double>(ring.size()), expected, 4 * std::sqrt(expected / 2));
  EXPECT_EQ(count_of(ring, [](const Vec3& at) { return std::abs(std::hypot(at.x - 10, at.y) - 20) > 10; }),
            0);
  const std::string two =
      std::string(hillside) +
      "[[scatter]]\ngrass = true\nexclude = ['scatter0']\nbounds = [[0,0,-1],[100,40,40]]\n";
  EXPECT_EQ(count_of(scattered(two).points, [](const Vec3& at) { return at.x < 50; }), 0);
}

TEST(Scatter, LooksSpanTheirRanges) {
  const ScatterPoints points =
      scattered(hillside, {"scatter.scale=[0.5,2]", "scatter.yaw_deg=[10,50]", "scatter.lean_to_normal=1"})
          .points;
  const auto [smallest, largest] = std::ranges::minmax(points, {}, &ScatterPoint::scale);
  const auto [least, most] = std::ranges::minmax(points, {}, &ScatterPoint::yaw_deg);
  EXPECT_NEAR(smallest.scale, 0.5, 0.001);
  EXPECT_NEAR(largest.scale, 2, 0.001);
  EXPECT_NEAR(least.yaw_deg, 10, 0.01);
  EXPECT_NEAR(most.yaw_deg, 50, 0.01);
  for (const ScatterPoint& point : points) ASSERT_LT(norm(point.up - point.normal), 1e-5);
}

TEST(Scatter, WhatCanGiveNothingIsRefusedWithItsCause) {
  for (const auto& [setting, cause] : {std::pair("scatter.bounds=[[0,0,0],[0,10,10]]", "empty bounds"),
                                       {"scatter.density=0", "scatter.density"},
                                       {"scatter.height=[100,200]", "scatter.height"},
                                       {"scatter.cell_size=0.001", "the limit is"}}) {
    EXPECT_THAT(test::refusal_of([own = setting] { scattered(hillside, {own}); }), HasSubstr(cause));
  }
}

TEST(Terrain, ItsGradientIsThatOfItsLevelsEverywhere) {
  const Terrain terrain(
      {.noise_height = 3, .noise_length = 20},
      {{.size = {60, 40, 12}, .yaw_deg = 30},
       {.kind = ShapeKind::box,
        .position = {5, 0, 14},
        .size = {20, 8, 4},
        .tilt_deg = 20,
        .blend = 3,
        .noise_height = 1},
       {.kind = ShapeKind::cylinder, .size = {6, 9, 50}, .tilt_deg = 90, .cut = true, .blend = 1}},
      std::nullopt);
  Random random(1);
  int astray = 0;  // on a crease
  for (int n = 0; n < 2000; ++n) {
    const Vec3 place{random.uniform(-30, 30), random.uniform(-20, 20), random.uniform(-5, 25)};
    const Vec3 step = 1e-6 * unit_step(n % 3).as<double>();
    const double slope = (terrain.level_at(place + step).value - terrain.level_at(place - step).value) / 2e-6;
    astray += std::abs(terrain.level_at(place).gradient[n % 3] - slope) > 1e-3 ? 1 : 0;
  }
  EXPECT_LE(astray, 2);
}

}  // namespace
}  // namespace bough
