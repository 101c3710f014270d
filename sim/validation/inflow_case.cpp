// The wind that reaches a tree's place in an empty tunnel, against the wind that was asked for.

#include <fmt/core.h>

#include "sim/fit/fit.h"
#include "sim/validation/probe_series.h"
#include "sim/validation/validation.h"

namespace bough::flows {
namespace {

// With no tree, the default box is that of one as tall as the reference height.
constexpr std::array<double, 3> heights{4, 7, 10};  // m
constexpr int row_length = 7;
constexpr double row_spacing = 2;        // m
constexpr double travel = 10;            // m between the rows that time the gusts
constexpr double lowest_octave = 0.125;  // Hz
constexpr int octaves = 5;

// Von Karman's variance of each component between two frequencies (Hz), at a point that the gusts pass.
Vec3 von_karman_variance(const WindSettings& wind, double low, double high) {
  constexpr int strips = 100;
  const double passing_time = wind.length_scale / wind.convection_speed;
  const double width = (high - low) / strips;
  Vec3 sum;
  for (int strip = 0; strip < strips; ++strip) {
    const double n = 70.8 * square((low + (strip + 0.5) * width) * passing_time);
    const double along = 4 * passing_time / std::pow(1 + n, 5.0 / 6);
    const double across = along / 2 * (1 + 8 * n / 3) / (1 + n);
    sum += width * Vec3{along, across, across};
  }
  return square(wind.turbulence_intensity * wind.speed) * sum;
}

// What an endless record of the undisturbed wind would hold between two frequencies, at one height.
Vec3 endless_variance(const Wind& wind, double z, double low = 0, double high = Bounds::far) {
  Vec3 sum;
  for (const GustMode& mode : wind.modes()) {
    const double frequency = std::abs(mode.wavevector.x) * wind.settings().convection_speed / (2 * pi);
    if (frequency < low || frequency >= high) continue;
    const auto [u, v, w] = mode.profile(z);
    sum += Vec3{std::norm(u), std::norm(v), std::norm(w)} / 2;
  }
  return sum;
}

// A record of minutes strays from its wind's statistics by chance, and by more than the bounds. The same
// probes with no solver meet the same gusts, so their straying measures that chance and takes it out.
struct Records {
  const Wind& wind;
  ProbeSeries tunnel, undisturbed;

  double mean(ProbeSeries::Group row, double z) const {
    return tunnel.mean(row).x - (undisturbed.mean(row).x - wind.mean_speed(z));
  }

  double deviation(ProbeSeries::Group row, double z) const {
    return std::sqrt(tunnel.variance(row).x * endless_variance(wind, z).x / undisturbed.variance(row).x);
  }

  Vec3 deviation_between(ProbeSeries::Group rows, double low, double high) const {
    const Vec3 got = tunnel.variance_between(rows, low, high);
    const Vec3 by_chance = undisturbed.variance_between(rows, low, high);
    Vec3 endless;
    for (const double z : heights) endless += endless_variance(wind, z, low, high) / heights.size();
    Vec3 result;
    for (int c = 0; c < 3; ++c) result[c] = std::sqrt(got[c] * endless[c] / by_chance[c]);
    return result;
  }
};

void check_heights(const Records& records, std::vector<Check>& checks) {
  const WindSettings& asked = records.wind.settings();
  for (int n = 0; n < std::ssize(heights); ++n) {
    const ProbeSeries::Group row{n * row_length, row_length};
    const double z = heights[n];
    checks.push_back(relative_check(fmt::format("mean_at_{:g}m", z), mean_speed(asked, z),
                                    records.mean(row, z), "m/s", 0.03));
    checks.push_back(relative_check(fmt::format("intensity_at_{:g}m", z), asked.turbulence_intensity,
                                    records.deviation(row, z) / asked.speed, "", 0.1));
  }
}

void check_spectrum(const Records& records, std::vector<Check>& checks) {
  constexpr double bound = 0.15;
  constexpr ProbeSeries::Group all_heights{0, row_length * heights.size()};
  for (int octave = 0; octave < octaves; ++octave) {
    const double low = lowest_octave * (1 << octave);
    const Vec3 expected = von_karman_variance(records.wind.settings(), low, 2 * low);
    const Vec3 got = records.deviation_between(all_heights, low, 2 * low);
    for (int c = 0; c < 3; ++c) {
      // The ground blocks w, which von Karman's spectrum knows nothing of.
      checks.push_back(relative_check(fmt::format("{}_{:g}_to_{:g}Hz", "uvw"[c], low, 2 * low),
                                      std::sqrt(expected[c]), got[c], "m/s",
                                      c < 2 ? std::optional(bound) : std::nullopt));
    }
  }
  // Short gusts are many, so they need no correction, and a fault that both records share cannot hide here.
  checks.push_back(relative_check(
      "u_0.5_to_4Hz_as_recorded", std::sqrt(von_karman_variance(records.wind.settings(), 0.5, 4).x),
      std::sqrt(records.tunnel.variance_between(all_heights, 0.5, 4).x), "m/s", bound));
}

}  // namespace

Findings inflow(const Trial& trial) {
  Experiment experiment{.source = "inflow", .run = {.duration = trial.quick ? 60.0 : 300.0}};
  const double crown_height = experiment.wind.settings.reference_height * 2 / 3;
  experiment.wind.convection_speed = mean_speed(experiment.wind.settings, crown_height);
  for (const double z : heights) add_row(experiment, {0, 0, z}, row_length, row_spacing);
  const auto upwind = add_row(experiment, {-travel / 2, 0, crown_height}, row_length, row_spacing);
  const auto downwind = add_row(experiment, {travel / 2, 0, crown_height}, row_length, row_spacing);
  const Scene scene = make_scene(experiment);
  experiment.fluid.coupling = Coupling::off;
  const Records records{
      scene.air.wind, {scene, part_of(trial, 0, 0.98)}, {make_scene(experiment), part_of(trial, 0.98, 1)}};

  std::vector<Check> checks;
  check_heights(records, checks);
  check_spectrum(records, checks);
  checks.push_back(relative_check("gusts_travel_at", scene.air.wind.settings().convection_speed,
                                  travel / records.tunnel.delay(upwind, downwind, 4), "m/s", 0.1));
  const Grid grid = scene.air.flow.value_or(FlowSettings{}).grid;
  return {fmt::format(
              "The default wind in the empty default tunnel of a 10 m tree ({} x {} x {} cells of {:.2f} m), "
              "recorded for {:g} s by rows of probes where the crown would be. The octaves' standard "
              "deviations are set against von Karman's spectrum. The chance of so short a record is taken "
              "out by the same probes with no solver. Gusts are timed by the correlation of two rows {:g} m "
              "apart. Errors are relative.",
              grid.cells.nx, grid.cells.ny, grid.cells.nz, grid.cell_size, experiment.run.duration, travel),
          checks};
}

}  // namespace bough::flows
