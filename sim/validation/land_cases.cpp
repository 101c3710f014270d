// The immersed boundary: wind over a hill, and round solids.

#include <fmt/core.h>

#include <utility>

#include "sim/fit/fit.h"
#include "sim/step/simulation.h"
#include "sim/validation/flow_tools.h"
#include "sim/validation/probe_series.h"
#include "sim/validation/validation.h"

namespace bough::flows {
namespace {

// m. The half-length is from the crest to where the ridge is half as high.
constexpr double ridge_height = 4;
constexpr double half_length = 40;
constexpr double lid_height = 160;

// Potential flow over a squared cosine under a lid, to first order in its slope (Jackson and Hunt's outer
// layer). `z` is from the plain.
double linear_speed_up(double z) {
  constexpr int terms = 4000;
  constexpr double foot = 2 * half_length;
  constexpr double dk = 60 / foot / terms;
  double sum = 0;
  for (int n = 0; n < terms; ++n) {
    const double k = (n + 0.5) * dk;
    const double spectrum = ridge_height * std::sin(k * foot) / (k * (1 - square(k * foot / pi)));
    sum += k * spectrum * std::cosh(k * (lid_height - z)) / std::sinh(k * lid_height) * dk / pi;
  }
  return sum;
}

// Over the crest, against the same height over the plain far upwind.
std::vector<double> speed_ups(const WindSettings& wind, std::span<const double> levels, double cell_size,
                              const Trial& trial) {
  constexpr double upwind = -300;  // m
  Experiment experiment{.source = "hill",
                        .run = {.duration = 20, .spin_up = 80},
                        .wind = {.settings = wind},
                        .fluid = {.sides = TunnelSides::periodic_across,
                                  .cell_size = cell_size,
                                  .size = Vec3{640, 4 * cell_size, lid_height},
                                  .origin = Vec3{-320, -2 * cell_size, 0}},
                        .shapes = {{.kind = ShapeKind::ridge, .size = {4 * half_length, 1, ridge_height}}},
                        .record = {.rate = 1}};
  for (const double z : levels) {
    experiment.record.probes.push_back({upwind, 0, z});
    experiment.record.probes.push_back({0, 0, ridge_height + z});
  }
  Scene scene = make_scene(experiment);
  if (scene.air.flow) scene.air.flow->rough_ground = wind.profile != Profile::uniform;
  const ProbeSeries series(scene, trial);
  std::vector<double> result(levels.size());
  for (int n = 0; n < std::ssize(levels); ++n)
    result[n] = series.mean({2 * n + 1, 1}).x / series.mean({2 * n, 1}).x - 1;
  return result;
}

// m/s, 10 m above the middle of a flank so long that it is even to 1 % within the box.
Vec3 wind_on_slope(double rise, double cell_size, const Trial& trial) {
  constexpr double foot = 2000;  // m from the crest
  const double height = 2 * foot * std::abs(rise) / pi;
  Experiment experiment{.source = "slope",
                        .run = {.duration = 10, .spin_up = 40},
                        .wind = {.settings = {.speed = 8,
                                              .profile = Profile::log,
                                              .roughness_length = 0.03,
                                              .turbulence_intensity = 0}},
                        .fluid = {.sides = TunnelSides::periodic_across,
                                  .cell_size = cell_size,
                                  .size = Vec3{160, 4 * cell_size, 96},
                                  .origin = Vec3{-80, -2 * cell_size, 0}},
                        .shapes = {{.kind = ShapeKind::ridge,
                                    .position = {std::copysign(foot / 2, rise), 0, 0},
                                    .size = {2 * foot, 1, height}}},
                        .record = {.rate = 1, .probes = {{0, 0, height / 2 + 10}}}};
  return ProbeSeries(make_scene(experiment), trial).mean({0, 1});
}

// The speed at each of Askervein's masts past the first, over that at the first. The box lies within the
// map, and has the solver's usual layers.
std::vector<double> along_line_a(Profile profile, const Trial& trial) {
  constexpr double mast_height = 10;  // m
  constexpr int top = 5;
  const auto figures = [](std::string_view key) { return published("askervein", key); };
  const std::vector<double> levels = figures("upwind_height");
  const std::vector<double> upwind = figures("upwind_speed");
  Experiment experiment{.source = "askervein",
                        .run = {.duration = trial.quick ? 300.0 : 1200.0, .dt = 0.1},
                        .wind = {.settings = {.speed = upwind[0],
                                              .reference_height = levels[0],
                                              .profile = profile,
                                              .roughness_length = figures("roughness_length").front(),
                                              .power_exponent = std::log(upwind[1] / upwind[0]) /
                                                                std::log(levels[1] / levels[0]),
                                              .turbulence_intensity = 0.2},
                                 .heading_deg = figures("heading_deg").front()},
                        .fluid = {.cell_size = 20, .size = Vec3{2800, 2400, 1100}},
                        .terrain = {.heightmap = trial.data / "askervein.asc"},
                        .record = {.rate = 1}};
  std::vector<std::string> warnings;
  const Landscape land = lay_terrain(experiment, warnings);
  for (std::size_t n = 0; n < figures("x").size(); ++n) {
    const Vec3 foot{figures("x")[n], figures("y")[n], 0};
    experiment.record.probes.push_back(foot + Vec3{0, 0, land.ground_at(foot) + mast_height});
  }
  const Vec3 summit = experiment.wind.to_tunnel()(experiment.record.probes[top]);
  experiment.fluid.origin = Vec3{summit.x - 1500, summit.y - 1200, 0};
  const ProbeSeries series(make_scene(experiment), trial);
  std::vector<double> ratios(experiment.record.probes.size() - 1);
  for (int n = 0; n < std::ssize(ratios); ++n)
    ratios[n] = norm(series.mean({n + 1, 1})) / norm(series.mean({0, 1}));
  return ratios;
}

}  // namespace

Findings hill(const Trial& trial) {
  const double cell_size = trial.quick ? 2 : 1;
  constexpr std::array levels{5.0, 10.0, 20.0, 40.0};
  const std::vector<double> smooth =
      speed_ups({.speed = 10, .profile = Profile::uniform, .turbulence_intensity = 0}, levels, cell_size,
                part_of(trial, 0, 0.5));
  const std::vector<double> rough =
      speed_ups({.speed = 8, .profile = Profile::log, .roughness_length = 0.03, .turbulence_intensity = 0},
                levels, cell_size, part_of(trial, 0.5, 1));
  // The theory's own error is of the order of the slope.
  constexpr double steepest_slope = pi * ridge_height / (4 * half_length);
  std::vector<Check> checks;
  checks.reserve(2 * levels.size());
  for (std::size_t n = 0; n < levels.size(); ++n) {
    checks.push_back(relative_check(fmt::format("smooth_at_{:g}_m", levels[n]), linear_speed_up(levels[n]),
                                    smooth[n], "", 2 * steepest_slope));
  }
  for (std::size_t n = 0; n < levels.size(); ++n) {
    const double guideline = 2 * ridge_height / half_length * std::exp(-3 * levels[n] / half_length);
    checks.push_back(absolute_check(fmt::format("rough_at_{:g}_m", levels[n]), guideline, rough[n], "", {}));
  }
  return {fmt::format("The fractional speed-up over the crest of a ridge 4 m high and 160 m long, on cells "
                      "of {:g} m. A uniform wind over smooth ground is judged against linear potential flow, "
                      "within twice the steepest slope. A log profile over rough ground stands beside the "
                      "guideline of Taylor and Lee (1984), 2 h/L exp(-3 z/L), which is not judged.",
                      cell_size),
          checks};
}

Findings slope(const Trial& trial) {
  const double cell_size = trial.quick ? 2 : 1;
  constexpr std::array rises{-0.2, -0.05, 0.05, 0.2};
  std::vector<Check> checks;
  for (double done = 0; const double rise : rises) {
    const double next = done + 1.0 / rises.size();
    const Vec3 wind = wind_on_slope(rise, cell_size, part_of(trial, std::exchange(done, next), next));
    const std::string name = fmt::format("{}_{:g}_percent", rise > 0 ? "up" : "down", 100 * std::abs(rise));
    checks.push_back(relative_check(name, 8, wind.x, "m/s", 0.05));
    checks.push_back(absolute_check(name + "_climb", rise, wind.z / wind.x, "", 0.02));
  }
  return {fmt::format("The horizontal wind 10 m above an even, rough slope, and its vertical part over that, "
                      "on cells of {:g} m. Nothing changes along an endless slope, so the wind must keep the "
                      "speed that it entered with, and follow the ground.",
                      cell_size),
          checks};
}

Findings askervein(const Trial& trial) {
  constexpr int top = 4;  // among the masts past the first
  const std::vector<double> speeds = published("askervein", "speed");
  std::vector<Check> checks;
  for (const Profile profile : {Profile::power, Profile::log}) {
    const bool is_judged = profile == Profile::power;
    const std::vector<double> got =
        along_line_a(profile, is_judged ? part_of(trial, 0, 0.5) : part_of(trial, 0.5, 1));
    const std::string prefix = is_judged ? "" : "log_law_";
    const auto bound = [&](double value) { return is_judged ? std::optional(value) : std::nullopt; };
    Check mean{.name = prefix + "mean", .bound = bound(0.15)};
    const auto count = static_cast<double>(got.size());
    for (std::size_t n = 0; n < got.size(); ++n) {
      const Check& own = checks.emplace_back(
          absolute_check(fmt::format("{}mast_{}", prefix, n + 2), speeds[n + 1] / speeds[0], got[n], "", {}));
      mean.expected += own.expected / count;
      mean.got += own.got / count;
      mean.error += own.error / count;
    }
    checks.push_back(relative_check(prefix + "top", speeds[top + 1] / speeds[0], got[top], "", bound(0.1)));
    checks.push_back(mean);
  }
  return {
      "The mean wind 10 m over Askervein hill along line A, over that at the first mast, against run "
      "TU03-A of Taylor and Teunissen (1985), on cells 20 m wide. The wind enters with the power law "
      "through both speeds that were measured far upwind. A log law through the lower one, which has too "
      "little shear to meet the upper, is not judged.",
      checks};
}

Findings solids(const Trial& trial) {
  constexpr double speed = 10;  // m/s
  const double cell_size = trial.quick ? 1 : 0.5;
  const Scene scene =
      make_scene({.source = "solids",
                  .run = {.duration = 20, .spin_up = 5},
                  .wind = {.settings = {.speed = speed}},
                  .fluid = {.cell_size = cell_size, .size = Vec3{96, 48, 32}, .origin = Vec3{-32, -24, 0}},
                  .shapes = {{.kind = ShapeKind::sphere, .position = {0, -10, 5}, .size = {12, 12, 12}},
                             {.kind = ShapeKind::box,
                              .position = {0, 10, 0},
                              .size = {3, 14, 16},
                              .yaw_deg = 20,
                              .tilt_deg = -15}}});
  const FlowSettings settings = scene.air.flow.value_or(FlowSettings{});
  const Land land = settings.land.value_or(Land{});
  std::vector<std::pair<int, Index3>> closed;
  for_each_cell(settings.grid.cells, [&](Index3 cell) {
    for (int c = 0; c < 3 && cell.z > 0; ++c) {
      if (open_part(land.wall_at(settings.grid.face_position(c, cell)), c,
                    sides_of_cell(settings.grid, cell.z)) == 0)
        closed.emplace_back(c, cell);
    }
  });

  Simulation simulation(scene, trial.backend);
  double worst_rms = 0;
  double worst_face = 0;
  while (simulation.step() < scene.timing.last_step) {
    simulation.advance(scene.timing.last_step);
    trial.progress(max(simulation.time(), 0.0) / scene.experiment.run.duration);
    if (simulation.step() < 0) continue;
    const Snapshot flow(*simulation.flow());
    double squares = 0;
    for (const auto& [component, cell] : closed) {
      squares += square(flow(component, cell));
      worst_face = worse(worst_face, std::abs(flow(component, cell)));
    }
    worst_rms = worse(worst_rms, std::sqrt(squares / static_cast<double>(closed.size())));
  }
  return {fmt::format("The flow through an overhanging boulder and a leaning wall in a gusty wind, on cells "
                      "of {:g} m, over the wind's speed: the rms over all {} faces within them, at the worst "
                      "step of 20 s, and the most through any one face.",
                      cell_size, closed.size()),
          {absolute_check("leak", 0, worst_rms / speed, "", 0.01),
           absolute_check("worst_face", 0, worst_face / speed, "", {})}};
}

}  // namespace bough::flows
