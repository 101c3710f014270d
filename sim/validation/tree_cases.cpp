// Grown trees, run as experiments.

#include "sim/validation/tree_cases.h"

#include <fmt/core.h>

#include <algorithm>
#include <complex>

#include "sim/config/experiment_file.h"
#include "sim/fit/fit.h"
#include "sim/step/simulation.h"
#include "sim/tree/modes.h"

namespace bough {
namespace {

Scene scene_with(const std::vector<std::string>& settings) {
  return make_scene(parse_experiment("", "validation", settings));
}

// The first tree's, at each frame.
std::vector<Vec3> base_moments(const Scene& scene, Backend backend) {
  Simulation simulation(scene, backend, observation_for(scene.stands, scene.experiment.record));
  std::vector<Vec3> moments;
  simulation.run_to_end([&](const Observed& observed) {
    if (observed.frame > 0) moments.push_back(observed.stands.front().base_moment.front().as<double>());
  });
  return moments;
}

// Of both horizontal components, under a Hann window. `frequency` is in cycles a frame.
double power_at(const std::vector<Vec3>& windowed, double frequency) {
  const std::complex<double> turn = std::polar(1.0, -2 * pi * frequency);
  std::complex<double> phase = 1;
  std::complex<double> x;
  std::complex<double> y;
  for (const Vec3& value : windowed) {
    x += value.x * phase;
    y += value.y * phase;
    phase *= turn;
  }
  return std::norm(x) + std::norm(y);
}

// The frequencies (Hz) of the highest peaks below `highest`, found with no knowledge of the modes.
std::vector<double> spectral_peaks(std::vector<Vec3> signal, double rate, double highest, std::size_t count) {
  const auto frames = static_cast<double>(signal.size());
  for (std::size_t n = 0; n < signal.size(); ++n)
    signal[n] = square(std::sin(pi * static_cast<double>(n) / frames)) * signal[n];
  const double spacing = rate / frames / 4;
  std::vector<double> power(static_cast<std::size_t>(highest / spacing));
  for (std::size_t n = 0; n < power.size(); ++n)
    power[n] = power_at(signal, static_cast<double>(n) * spacing / rate);

  constexpr int side_lobes = 12;                 // spacings within which a lower peak is only the window's
  std::vector<std::pair<double, double>> peaks;  // power and frequency
  for (auto at = power.begin() + side_lobes; at + side_lobes < power.end(); ++at) {
    if (std::max_element(at - side_lobes, at + side_lobes) != at) continue;
    const double shift = (at[1] - at[-1]) / (2 * (2 * at[0] - at[-1] - at[1]));
    peaks.emplace_back(*at, (static_cast<double>(at - power.begin()) + shift) * spacing);
  }
  std::ranges::sort(peaks, std::greater{});
  peaks.resize(count);
  std::vector<double> frequencies(count);
  std::ranges::transform(peaks, frequencies.begin(), &std::pair<double, double>::second);
  std::ranges::sort(frequencies);
  return frequencies;
}

Findings pull_and_release(const Trial& trial) {
  const Scene scene =
      scene_with({"tree.species=sapling", "tree.damping_ratio=0.001", "wind.speed=0", "wind.air_density=0.01",
                  "fluid.coupling=off", "pull.force=1", "pull.heading_deg=30", "pull.release=0",
                  "run.dt=0.001", "record.rate=50", "run.duration=100"});
  const std::vector<Mode> modes = natural_modes(scene.stands[0].tree.linkage, 12);
  Findings findings{
      "A sapling in leaf, under gravity and with almost no damping or air, is pulled and let go. The six "
      "highest peaks in the spectrum of its base moment: the lowest against the eigensolver's first mode, "
      "and each other against the nearest of its first twelve. Errors are relative."};
  for (const double peak :
       spectral_peaks(base_moments(scene, trial.backend), 50, modes.back().frequency, 6)) {
    const auto distance = [&](const Mode& mode) { return std::abs(mode.frequency - peak); };
    const Mode& mode =
        findings.checks.empty() ? modes.front() : *std::ranges::min_element(modes, {}, distance);
    findings.checks.push_back(relative_check(fmt::format("peak_{}", findings.checks.size() + 1),
                                             mode.frequency, peak, "Hz", 0.005));
  }
  return findings;
}

Findings tree_time_order(const Trial& trial) {
  const auto moments = [&](int steps_a_second) {
    return base_moments(scene_with({"tree.species=sapling", "wind.speed=12", "wind.profile=uniform",
                                    "wind.turbulence_intensity=0", "fluid.coupling=off", "run.spin_up=1",
                                    "run.duration=1", fmt::format("run.dt={}", 1.0 / steps_a_second)}),
                        trial.backend);
  };
  const auto distance = [](const std::vector<Vec3>& a, const std::vector<Vec3>& b) {
    double sum = 0;
    for (std::size_t n = 0; n < a.size(); ++n) sum += square(norm(a[n] - b[n]));
    return std::sqrt(sum);
  };
  const std::vector<Vec3> middle = moments(240);
  return {
      "A sapling in leaf is bent far over by a wind that rises to 12 m/s in half a second. The order is from "
      "the differences in its base moment between steps of 1/120, 1/240 and 1/480 s.",
      {second_order_check("order", distance(moments(120), middle), distance(middle, moments(480)))}};
}

Findings broadleaf_load(const Trial& trial) {
  constexpr std::array<double, 2> speeds{4, 12};
  constexpr double air_to_pass = 60;  // m, in the spin-up and again in the mean
  double runs = 0;
  const auto mean_moment = [&](double speed, bool in_leaf) {
    trial.progress(runs++ / 4);
    std::vector<std::string> settings{"tree.species=oak", "wind.turbulence_intensity=0",
                                      fmt::format("wind.speed={}", speed),
                                      fmt::format("run.spin_up={}", air_to_pass / speed),
                                      fmt::format("run.duration={}", air_to_pass / speed)};
    if (!in_leaf) settings.emplace_back("tree.leaf_area=0");
    if (trial.quick) settings.emplace_back("fluid.cell_size=1.25");
    const std::vector<Vec3> moments = base_moments(scene_with(settings), trial.backend);
    double mean = 0;
    for (const Vec3& moment : moments) mean += moment.y / static_cast<double>(moments.size());
    return mean;
  };
  const std::array<double, 2> leafy{mean_moment(speeds[0], true), mean_moment(speeds[1], true)};
  const std::array<double, 2> bare{mean_moment(speeds[0], false), mean_moment(speeds[1], false)};
  const auto exponent = [&](const std::array<double, 2>& moments) {
    return std::log(moments[1] / moments[0]) / std::log(speeds[1] / speeds[0]);
  };
  return {fmt::format("The oak's mean base moment in a steady two-way wind of 4 and of 12 m/s{}, beside the "
                      "middles of the ranges that Angelou et al. 2019 measured on an open-grown oak: "
                      "exponents of 1.60 to 1.68 in leaf and 1.90 to 2.01 bare, and 2 to 3 times the load in "
                      "leaf. This is no independent test: leaf_vogel_exponent and leaf_drag_coefficient were "
                      "chosen from those ranges. The bare exponent owes nothing to them.",
                      trial.quick ? ", on coarse cells" : ""),
          {absolute_check("exponent_in_leaf", 1.64, exponent(leafy), "", {}),
           absolute_check("exponent_bare", 1.955, exponent(bare), "", {}),
           absolute_check("leaf_ratio_at_4", 2.5, leafy[0] / bare[0], "", {}),
           absolute_check("leaf_ratio_at_12", 2.5, leafy[1] / bare[1], "", {})}};
}

}  // namespace

std::vector<ValidationCase> tree_cases() {
  return {{"cantilever", uniform_cantilever},
          {"tapered_cantilever", tapered_cantilever},
          {"elastica", elastica},
          {"y_trees", y_trees},
          {"greenhill", greenhill_buckling},
          {"flexible_rod", flexible_rod},
          {"tree_time_order", tree_time_order},
          {"pull_and_release", pull_and_release},
          {"broadleaf_load", broadleaf_load}};
}

}  // namespace bough
