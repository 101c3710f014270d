// Damage against statics and beam theory, and critical winds beside other people's.

#include <fmt/core.h>

#include <algorithm>

#include "core/sampling.h"
#include "sim/config/experiment_file.h"
#include "sim/scene/weather.h"
#include "sim/step/exposure.h"
#include "sim/step/simulation.h"
#include "sim/validation/tree_cases.h"

namespace bough {
namespace {

using Settings = std::vector<std::string>;

Scene storm_scene(std::string_view experiment, const Settings& settings = {}) {
  return with_weather(make_planted(parse_experiment(experiment, "validation", settings)));
}

// The species of that name.
constexpr double pole_height = 10, pole_radius = 0.1;  // m
constexpr double pole_modulus = 9e9, pole_density = 800;
constexpr double statics_bound = 0.03;

Findings pole_failure(const Trial& trial) {
  constexpr double from = 40;  // m/s
  constexpr double to = 100;
  constexpr double duration = 120;   // s
  constexpr double strength = 40e6;  // Pa
  constexpr double anchorage = 160;  // N m/kg
  const auto failing_speed = [&](const char* damage, Failure::Kind kind) {
    const Scene scene = storm_scene(fmt::format(
        "run.duration = {0}\nfluid.coupling = 'off'\ndamage.{1} = true\n"
        "wind = {{profile = 'uniform', script = 'ramp', speed = {2}, script_speed = {3}, script_start = 0, "
        "script_duration = {0}}}\n"
        "tree = {{species = 'pole', youngs_modulus = 1e12, rupture_modulus = {4}, anchorage = {5}}}",
        duration, damage, from, to, strength, anchorage));
    Simulation simulation(scene, trial.backend);
    simulation.run_to_end();
    const std::vector<Failure>& failures = simulation.failures().failures();
    const bool is_at_base =
        failures.size() == 1 && failures.front().kind == kind && failures.front().height == 0;
    return is_at_base ? from + (to - from) * failures.front().time / duration : std::nan("");
  };
  const auto speed_for = [](double moment) {
    return std::sqrt(moment / (1.225 * pole_radius * square(pole_height) / 2));
  };
  return {
      "A stiff pole, under gravity, in a uniform wind that rises by 0.5 m/s a second. It must fail once, at "
      "its base, "
      "where the drag's moment reaches pi r^3 / 4 times its strength, or its anchorage times its mass. "
      "Errors are relative.",
      {relative_check("breaking_speed", speed_for(strength * pi / 4 * std::pow(pole_radius, 3)),
                      failing_speed("breaking", Failure::stem), "m/s", statics_bound),
       relative_check("uprooting_speed",
                      speed_for(anchorage * pole_density * pi * square(pole_radius) * pole_height),
                      failing_speed("uprooting", Failure::root), "m/s", statics_bound)}};
}

Findings leaning_poles(const Trial& trial) {
  constexpr double force = 1000;  // N
  constexpr double gap = 0.1;     // m
  const Scene scene = storm_scene(fmt::format(
      "run = {{duration = 1, spin_up = 60, gravity = 0}}\nwind.speed = 0\nfluid.coupling = 'off'\n"
      "damage.contact = true\npull = {{force = {}, height = {}, release = 2}}\n"
      "tree = [{{species = 'pole'}}, {{species = 'pole', position = [{}, 0, 0]}}]",
      force, pole_height, 2 * pole_radius + gap));
  Simulation simulation(scene, trial.backend);
  simulation.run_to_end();
  const double stiffness = 3 * pole_modulus * pi / 4 * std::pow(pole_radius, 4) / std::pow(pole_height, 3);
  const double passed = (force - stiffness * gap) / 2;
  return {
      "A rope pulls the top of one pole across a gap of 0.1 m, against the top of another. By beam theory "
      "each "
      "takes half of the force that is left once the gap has closed. Errors are relative.",
      {relative_check("pulled_pole", (force - passed) * pole_height, simulation.stand(0).base_moment().y,
                      "N m", statics_bound),
       relative_check("propping_pole", passed * pole_height, simulation.stand(1).base_moment().y, "N m",
                      statics_bound)}};
}

struct Momentum {
  Vec3 linear, angular;  // the second about the base
};

// Of the segments from `first` on, from their places in a pose and the two that follow or, with a negative
// `dt`, come before it.
Momentum momentum_of(const Tree& tree, std::size_t first, const std::array<Pose, 3>& poses, double dt) {
  Momentum sum;
  for (std::size_t n = first; n < tree.skeleton.size(); ++n) {
    const auto moved = [&](std::size_t at) {
      return 0.5 * (poses[at][n].start + poses[at][n].end).as<double>();
    };
    const Vec3 own =
        tree.wood.density * tree.skeleton[n].volume() / dt * (2 * moved(1) - 1.5 * moved(0) - 0.5 * moved(2));
    sum.linear += own;
    sum.angular += cross(tree.skeleton[n].middle() + moved(0), own);
  }
  return sum;
}

Findings break_momentum(const Trial& trial) {
  const Scene scene = storm_scene(
      "run = {duration = 1, spin_up = 0, gravity = 0, dt = 0.0005}\nwind.speed = 0\nfluid.coupling = 'off'\n"
      "damage.breaking = true\npull = {force = 3000, height = 10, release = 0.03}\n"
      "tree = {species = 'pole', drag_coefficient = 0, rupture_modulus = 6e6}");
  Simulation simulation(scene, trial.backend);
  std::vector<Pose> poses{simulation.pose(0, 0)};
  while (simulation.step() < scene.timing.last_step) {
    simulation.advance(simulation.step() + 1);
    poses.push_back(simulation.pose(0, 0));
  }
  const Failure failure = simulation.failures().failures().at(0);
  const auto at = static_cast<std::size_t>(std::llround(failure.time / scene.timing.dt));
  const Tree& tree = scene.stands.front().tree;
  const Momentum before =
      momentum_of(tree, failure.segment, {poses[at], poses[at - 1], poses[at - 2]}, -scene.timing.dt);
  const auto check = [&](const std::string& when, std::size_t step, std::vector<Check>& checks) {
    const Momentum after =
        momentum_of(tree, failure.segment, {poses[step], poses[step + 1], poses[step + 2]}, scene.timing.dt);
    checks.push_back(relative_check("linear_" + when, before.linear.x, after.linear.x, "kg m/s", 0.01));
    checks.push_back(relative_check("angular_" + when, before.angular.y, after.angular.y, "kg m^2/s", 0.01));
  };
  Findings findings{
      fmt::format("A blow to the top of a weak pole, with no gravity or drag, breaks it {:g} m up. The "
                  "momentum of the wood "
                  "above that, from the differences of its places: just before, against just after and at "
                  "the end of a second. "
                  "Errors are relative.",
                  failure.height)};
  check("after", at, findings.checks);
  check("later", poses.size() - 3, findings.checks);
  return findings;
}

struct Assessed {
  std::vector<CriticalWinds> winds;  // of the first stand's copies
  std::vector<double> top_speeds;    // m/s, the mean along x that each one's top felt
  double drag = 0;                   // N, the first one's mean
};

Assessed assessed(const Scene& scene, const Trial& trial) {
  Simulation simulation(scene, trial.backend, observation_for(scene.stands, scene.experiment.record));
  simulation.measure_exposure();
  Assessed result{.top_speeds = std::vector<double>(scene.stands.front().copies.size())};
  const auto frames = static_cast<double>(scene.timing.frames);
  simulation.run_to_end([&](const Observed& observed) {
    trial.progress(scene.timing.progress_at(simulation.step()));
    if (observed.frame < 0) return;
    result.drag += observed.stands.front().drag.front().x / frames;
    for (std::size_t n = 0; n < result.top_speeds.size(); ++n)
      result.top_speeds[n] += observed.stands.front().top_wind[n].x / frames;
  });
  result.winds = simulation.exposure().critical_winds().front();
  return result;
}

// One tree in a steady, uniform, two-way wind.
Scene tree_in_tunnel(std::string_view species, double speed, double height, const Trial& trial,
                     Settings settings) {
  const double passing = 3 * height / speed;  // s
  settings.insert(settings.end(),
                  {fmt::format("tree.species={}", species), fmt::format("tree.height={}", height),
                   fmt::format("wind.speed={}", speed), fmt::format("run.spin_up={}", max(2 * passing, 6.0)),
                   fmt::format("run.duration={}", passing),
                   fmt::format("fluid.cell_size={}", height / (trial.quick ? 5 : 15))});
  return storm_scene(
      "wind = {profile = 'uniform', turbulence_intensity = 0}\nstorm.turbulence_intensity = 0\n"
      "record.poses = false\ntree.segment_budget = 200",
      settings);
}

// m^2 within the outline of the crown, seen along x.
double frontal_area(const Skeleton& skeleton) {
  constexpr int bands = 20;
  const double height = bounds_of(skeleton).high.z;
  std::array<Bounds, bands> layers;
  for (const Cylinder& segment : skeleton)
    layers[clamp(static_cast<int>(bands * segment.end.z / height), 0, bands - 1)].include(segment.end);
  double area = 0;
  for (const Bounds& layer : layers) area += layer.empty() ? 0 : layer.size().y * height / bands;
  return area;
}

Findings crown_drag(const Trial& trial) {
  constexpr double height = 7;  // m, as the trees that were put in tunnels
  const std::vector<std::string_view> all{"sitka_spruce", "oak", "spruce", "pine", "birch", "beech"};
  const std::size_t count = trial.quick ? 2 : all.size();
  Findings findings{
      "The drag coefficient of a crown 7 m tall in a uniform two-way wind, on the area within its outline in "
      "still "
      "air, beside the wind-tunnel fits C U^-N in ForestGALES. The conifers' leaves were given their drag "
      "with those "
      "fits in view, and the broadleaves' were not."};
  for (const std::string_view species : std::span(all).first(count)) {
    const std::vector<double> fit = published("storms", fmt::format("crown_drag.{}", species));
    for (const double speed : {10.0, 20.0}) {
      const Scene scene = tree_in_tunnel(species, speed, height, trial, {});
      const double share = 0.5 / static_cast<double>(count);
      const double done = share * static_cast<double>(findings.checks.size());
      const double drag = assessed(scene, flows::part_of(trial, done, done + share)).drag;
      findings.checks.push_back(relative_check(
          fmt::format("{}_at_{:g}", species, speed), fit[0] * std::pow(speed, -fit[1]),
          drag /
              (scene.air.density / 2 * square(speed) * frontal_area(scene.stands.front().whole().skeleton)),
          "", {}));
    }
  }
  return findings;
}

Findings breaking_by_size(const Trial& trial) {
  const std::vector<std::string_view> all{"spruce", "beech"};
  const std::size_t count = trial.quick ? 1 : all.size();
  Findings findings{
      "The steady, uniform wind that breaks a stem 10, 20 and 30 m tall, in leaf and in a two-way wind, "
      "beside the "
      "42 m/s at which Virot et al. 2016 found trees of any size to break. The dbh is 0.3 m at 20 m, and "
      "goes as the "
      "height to the power 1.5."};
  for (const std::string_view species : std::span(all).first(count)) {
    for (const double height : {10.0, 20.0, 30.0}) {
      const Scene scene = tree_in_tunnel(species, 20, height, trial,
                                         {fmt::format("tree.dbh={}", 0.3 * std::pow(height / 20, 1.5))});
      const double share = 1 / (3 * static_cast<double>(count));
      const double done = share * static_cast<double>(findings.checks.size());
      const CriticalWind wind =
          assessed(scene, flows::part_of(trial, done, done + share)).winds.front().breaking;
      findings.checks.push_back(relative_check(fmt::format("{}_of_{:g}_m", species, height),
                                               published("storms", "breaking_gust").front(),
                                               wind.speed.value_or(std::nan("")), "m/s", {}));
    }
  }
  return findings;
}

// Medians over the first row, and over the last third of a strip that is endless across the wind.
struct StandWinds {
  std::array<double, 2> edge, within;  // m/s to break and to uproot, as wind.speed
  double top_share;                    // the mean wind at the tops within, over wind.speed

  double first_within() const { return min(within[0], within[1]); }
};

StandWinds sitka_winds(const Trial& trial, const Settings& settings) {
  constexpr double spacing = 2.5;  // m
  const double length = trial.quick ? 60 : 240;
  const Scene scene = storm_scene(
      fmt::format("run = {{duration = {}, spin_up = {}}}\nwind.speed = 15\nstorm.duration = 3600\n"
                  "fluid = {{sides = 'periodic_across', cell_size = {}}}\nrecord = {{rate = 10, stand_poses "
                  "= false}}\n"
                  "tree = {{species = 'sitka_spruce', height = 20, dbh = 0.25, segment_budget = {}}}\n"
                  "scatter = {{cell_size = {}, jitter = 0.3, bounds = [[0, 0, -1], [{}, {}, 1]]}}",
                  trial.quick ? 20 : 200, trial.quick ? 16 : 50, trial.quick ? 5 : spacing,
                  trial.quick ? 30 : 60, spacing, length, trial.quick ? 20 : 40),
      settings);
  const Assessed result = assessed(scene, trial);
  const auto median = [&](double from, double to, const auto& value) {
    std::vector<double> values;
    for (std::size_t n = 0; n < result.winds.size(); ++n) {
      if (const double x = scene.stands.front().copies[n].base.x; x >= from && x < to)
        values.push_back(value(n));
    }
    return median_of(values).value_or(std::nan(""));
  };
  const auto both = [&](double from, double to) {
    return std::array{
        median(from, to, [&](std::size_t n) { return result.winds[n].breaking.speed.value_or(Bounds::far); }),
        median(from, to,
               [&](std::size_t n) { return result.winds[n].uprooting.speed.value_or(Bounds::far); })};
  };
  const double from = 0.6 * length;
  const double to = 0.9 * length;
  return {both(0, spacing), both(from, to), median(from, to, [&](std::size_t n) {
                                              return result.top_speeds[n];
                                            }) / scene.air.wind.settings().speed};
}

Findings sitka_stand(const Trial& trial) {
  const StandWinds closed = sitka_winds(flows::part_of(trial, 0, 0.4), {"damage.contact=true"});
  const StandWinds thinned =
      sitka_winds(flows::part_of(trial, 0.4, 0.65), {"damage.contact=true", "scatter.density=0.5"});
  const StandWinds apart = sitka_winds(flows::part_of(trial, 0.65, 1), {});
  Findings findings{fmt::format(
      "Sitka spruce 20 m tall, 25 cm thick and 2.5 m apart, in a strip {} heights deep whose crowns touch, "
      "for a storm of an hour. The first four rows are mean winds at the treetops within it, beside those "
      "of ForestGALES, which is an empirical model. The last two are values of wind.speed at which the "
      "median tree within falls, each beside that of the whole stand: with every other tree felled, and "
      "with no contact.",
      trial.quick ? 3 : 12)};
  for (const auto& [place, winds] : {std::pair{"within", closed.within}, std::pair{"edge", closed.edge}}) {
    const std::vector<double> expected = published("storms", fmt::format("sitka.{}", place));
    for (const std::size_t n : {0, 1}) {
      findings.checks.push_back(relative_check(fmt::format("{}_{}", n == 0 ? "breaking" : "uprooting", place),
                                               expected[n], closed.top_share * winds[n], "m/s", {}));
    }
  }
  findings.checks.push_back(
      relative_check("thinned", closed.first_within(), thinned.first_within(), "m/s", {}));
  findings.checks.push_back(
      relative_check("with_no_contact", closed.first_within(), apart.first_within(), "m/s", {}));
  return findings;
}

}  // namespace

std::vector<ValidationCase> storm_cases() {
  return {{"pole_failure", pole_failure},         {"leaning_poles", leaning_poles},
          {"break_momentum", break_momentum},     {"crown_drag", crown_drag},
          {"breaking_by_size", breaking_by_size}, {"sitka_stand", sitka_stand}};
}

}  // namespace bough
