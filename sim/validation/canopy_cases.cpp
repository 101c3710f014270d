// Porous blocks against measurements in the field. Both are endless across the wind, so each mast is a
// row of probes, and its statistics are the row's.

#include <fmt/core.h>

#include <numeric>

#include "sim/fit/fit.h"
#include "sim/validation/probe_series.h"
#include "sim/validation/validation.h"

namespace bough::flows {
namespace {

using Rows = std::vector<ProbeSeries::Group>;
using Figures = std::vector<double>;

constexpr double endless_length = 1e4;  // m

ProbeSeries::Group add_mast_row(Experiment& experiment, double x, double z) {
  return add_row(experiment, {x, 0, z}, 4, 4);
}

// In the order of the published figures, whose places are in units of `length` (m).
Rows add_masts(Experiment& experiment, std::string_view figures, double length) {
  Rows rows;
  for (const double x : published(figures, "x")) {
    for (const double z : published(figures, "z"))
      rows.push_back(add_mast_row(experiment, x * length, z * length));
  }
  return rows;
}

double average(const Figures& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// Shows the two averages, but the error is the mean of the points' own.
Check mean_error_check(std::string name, const Figures& expected, const Figures& got, std::string unit,
                       std::optional<double> bound = {}) {
  Figures errors;
  for (std::size_t n = 0; n < expected.size(); ++n) errors.push_back(std::abs(got[n] - expected[n]));
  return {std::move(name), average(expected), average(got), std::move(unit), average(errors), bound};
}

constexpr double hedge_height = 7;  // m
constexpr double inlet_x = -32;     // m from its lee face

Experiment windbreak_experiment(double cell_size, double duration) {
  constexpr double speed = 5.6;    // m/s
  constexpr double energy = 3.02;  // m^2/s^2, shared equally by the three components
  constexpr double gap = 1.2;      // m under the foliage
  return {.source = "windbreak",
          .run = {.duration = duration, .spin_up = 30},
          .wind = {.settings = {.speed = speed,
                                .reference_height = 9,
                                .profile = Profile::power,
                                .power_exponent = 0.22,
                                .turbulence_intensity = std::sqrt(2 * energy / 3) / speed}},
          .fluid = {.cell_size = cell_size, .size = Vec3{96, 32, 40}, .origin = Vec3{inlet_x, -16, 0}},
          .blocks = {{.position = {-1, 0, gap},
                      .size = {2, endless_length, hedge_height - gap},
                      .leaf_area_density = {1.17},
                      .drag_coefficient = 0.8}},
          .record = {.rate = 5}};
}

// At each mast, in units of the mean speed that came in at the hedge's height.
struct Wake {
  Figures speed, energy;
};

Wake wake_of(Experiment experiment, const Trial& trial) {
  const Rows masts = add_masts(experiment, "windbreak", 1);
  const auto inlet = add_mast_row(experiment, inlet_x, hedge_height);
  const ProbeSeries series(make_scene(experiment), trial);
  const double reference = series.mean(inlet).x;
  Wake wake;
  for (const auto& mast : masts) {
    wake.speed.push_back(series.mean(mast).x / reference);
    wake.energy.push_back(dot(series.variance(mast), {0.5, 0.5, 0.5}) / square(reference));
  }
  return wake;
}

constexpr double forest_height = 7.5;  // m

Experiment forest_experiment(double cell_size, double duration) {
  // The top of the first mast, in the open, gives the wind.
  const double intensity = published("forest_edge", "deviation_u")[2] / published("forest_edge", "mean_u")[2];
  return {.source = "forest_edge",
          .run = {.duration = duration, .spin_up = 60},
          .wind = {.settings = {.speed = 8,
                                .reference_height = 2 * forest_height,
                                .profile = Profile::log,
                                .roughness_length = 0.06,
                                .turbulence_intensity = intensity}},
          .fluid = {.cell_size = cell_size,
                    .size = forest_height * Vec3{28, 8, 8},
                    .origin = forest_height * Vec3{-9, -4, 0}},
          .blocks = {{.position = {endless_length / 2, 0, 0},
                      .size = {endless_length, endless_length, forest_height},
                      .leaf_area_density = published("forest_edge", "leaf_area_density"),
                      .drag_coefficient = 0.2}},
          .record = {.rate = 5}};
}

}  // namespace

Findings windbreak(const Trial& trial) {
  const Experiment experiment = windbreak_experiment(1, trial.quick ? 200 : 600);
  Experiment open_field = windbreak_experiment(1, trial.quick ? 100 : 200);
  open_field.blocks.clear();
  const double share = trial.quick ? 1 : 0.2;
  const Wake wake = wake_of(experiment, part_of(trial, 0, 0.75 * share));
  const Wake no_wake = wake_of(open_field, part_of(trial, 0.75 * share, share));

  const Figures speed = published("windbreak", "speed");
  std::vector<Check> checks{
      mean_error_check("speed", speed, wake.speed, "U/UH", 0.08),
      mean_error_check("speed_with_no_hedge", speed, no_wake.speed, "U/UH"),
      mean_error_check("speed_as_a_constant", speed, Figures(speed.size(), average(speed)), "U/UH"),
      mean_error_check("energy", published("windbreak", "energy"), wake.energy, "k/UH^2")};
  if (!trial.quick) {
    const Wake finer = wake_of(windbreak_experiment(0.5, 200), part_of(trial, share, 1));
    checks.push_back(mean_error_check("speed_on_half_metre_cells", speed, finer.speed, "U/UH"));
  }
  return {fmt::format(
              "The wake of a pine hedge 7 m high (AIJ case G, measured by Kurotani, Kiyota and Kobayashi "
              "2001) on cells of 1 m, averaged over {:g} s. Expected and got are means over the 28 points, "
              "and the error is the mean of their absolute errors. A constant scores well too, so this "
              "shows the wake's strength and not its shape.",
              experiment.run.duration),
          checks};
}

Findings forest_edge(const Trial& trial) {
  const int cells_in_height = trial.quick ? 5 : 8;
  Experiment experiment = forest_experiment(forest_height / cells_in_height, trial.quick ? 100 : 300);
  const Rows masts = add_masts(experiment, "forest_edge", forest_height);
  const ProbeSeries series(make_scene(experiment), trial);

  const auto measured = [](std::string_view key) {
    Figures figures = published("forest_edge", key);
    const double reference = published("forest_edge", "mean_u")[2];
    for (double& figure : figures) figure /= reference;
    return figures;
  };
  const double reference = series.mean(masts[2]).x;
  std::vector<Check> checks;
  for (const int c : {0, 2}) {
    Figures means;
    Figures deviations;
    for (const auto& mast : masts) {
      means.push_back(series.mean(mast)[c] / reference);
      deviations.push_back(std::sqrt(series.variance(mast)[c]) / reference);
    }
    for (const auto& [statistic, got] : {std::pair{"mean", means}, {"deviation", deviations}}) {
      const std::string key = fmt::format("{}_{}", statistic, "uvw"[c]);
      checks.push_back(mean_error_check(key, measured(key), got, ""));
    }
  }
  const Figures speeds = measured("mean_u");
  for (std::size_t n = 3; n < masts.size(); ++n) {
    const Vec3 place = experiment.record.probes[masts[n].first] / forest_height;
    checks.push_back(absolute_check(fmt::format("u_at_x{:g}_z{:g}", place.x, place.z), speeds[n],
                                    series.mean(masts[n]).x / reference, "", {}));
  }
  return {
      fmt::format(
          "Wind entering a forest 7.5 m high, beside four masts (Irvine, Gardiner and Hill 1997), with {} "
          "cells to its height and averaged over {:g} s. Speeds are over the mean at the top of the first "
          "mast, and places in forest heights. The first four rows are means over all 12 points, with "
          "their mean absolute error. The foliage is a modeller's guess, so nothing is judged.",
          cells_in_height, experiment.run.duration),
      checks};
}

}  // namespace bough::flows
