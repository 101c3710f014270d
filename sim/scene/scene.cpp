#include "sim/scene/scene.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/checksum.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/config/stock.h"
#include "sim/land/terrain.h"
#include "sim/scene/air.h"
#include "sim/scene/box.h"
#include "sim/scene/land.h"
#include "sim/scene/planting.h"
#include "sim/scene/weather.h"
#include "sim/tree/tree.h"

namespace bough {
namespace {

// An entry's name stands for all its classes of slenderness.
std::vector<Rope::Knot> pulled_copies(const Experiment& experiment, Stands stands) {
  const PullSection& pull = experiment.pull;
  const std::string name = pull.tree.empty() && !stands.empty() ? stands.front().entry : pull.tree;
  std::vector<Rope::Knot> knots;
  for (std::size_t n = 0; n < stands.size(); ++n) {
    if (stands[n].entry != name && stands[n].tree.name != name) continue;
    for (std::size_t copy = 0; copy < stands[n].copies.size(); ++copy) knots.push_back({n, copy});
  }
  if (knots.empty()) {
    throw InputError(fmt::format("{}: there is no tree {}to pull. Give pull.tree the name of a [[tree]]",
                                 experiment.source.string(), name.empty() ? "" : in_quotes(name) + " "));
  }
  if (!pull.copy) return knots;
  if (knots.front().stand != knots.back().stand) {
    throw InputError(fmt::format(
        "{}: tree {} is planted as several stands, so pull.copy needs pull.tree to name one, such as {}",
        experiment.source.string(), in_quotes(name), in_quotes(stands[knots.front().stand].tree.name)));
  }
  if (*pull.copy < std::ssize(knots)) return {knots[*pull.copy]};
  throw InputError(fmt::format("{}: pull.copy is {}, but it counts from 0, and there are only {} of tree {}",
                               experiment.source.string(), *pull.copy, knots.size(), in_quotes(name)));
}

double top_of_stem(const Tree& tree) {
  double top = 0;
  for (const int segment : stem_segments(tree)) top = max(top, tree.skeleton[segment].end.z);
  return top;
}

// Ties the rope of the experiment's [pull], if it has a force, and sets the keys that were left open.
void tie_rope(Scene& scene) {
  PullSection& pull = scene.experiment.pull;
  if (pull.force == 0) {
    if (pull.height || pull.copy || !pull.tree.empty())
      scene.warnings.emplace_back("[pull] has no force, so nothing is pulled");
    return;
  }
  scene.rope = {pulled_copies(scene.experiment, scene.stands), std::llround(pull.release / scene.timing.dt)};
  if (pull.tree.empty()) pull.tree = scene.stands.front().entry;
  double shortest = Bounds::far;
  double slowest = Bounds::far;
  for (const Rope::Knot& knot : scene.rope.knots) {
    const Stand& stand = scene.stands[knot.stand];
    shortest = min(shortest, stand.copies[knot.copy].scale * top_of_stem(stand.tree));
    slowest = min(slowest, stand.tree.sway.frequency / stand.copies[knot.copy].scale);
  }
  const double height = pull.height.value_or(shortest / 2);
  pull.height = height;
  const double incline = radians(pull.incline_deg);
  const Vec3 force =
      pull.force * Yaw<double>::by(radians(pull.heading_deg))(Vec3{std::cos(incline), 0, std::sin(incline)});
  for (auto& [index, copy, own] : scene.rope.knots) {
    const Stand& stand = scene.stands[index];
    const std::optional<StemPoint> point = stem_at(stand.tree, height / stand.copies[copy].scale);
    if (!point) {
      throw InputError(
          fmt::format("{}: pull.height is {:g} m, but the stem of tree {} ends at {:.3f} m. Lower it",
                      scene.experiment.source.string(), height, in_quotes(pull.tree), shortest));
    }
    own = {point->segment, force, point->along};
  }

  constexpr double swings_to_settle = 4;
  if (scene.timing.time_at(scene.timing.spin_up_steps) * slowest < swings_to_settle) {
    scene.warnings.push_back(
        fmt::format("the pull rises so fast that it sets the tree swinging. Raise run.spin_up to {:.0f} s",
                    std::ceil(swings_to_settle / slowest)));
  }
}

void set_timing(Scene& scene) {
  RunSection& run = scene.experiment.run;
  const double rate = scene.experiment.record.rate;
  // A step written as 0.008333 means 1/120.
  if (const double whole = std::round(1 / run.dt); std::abs(whole * run.dt - 1) < 1e-3) run.dt = 1 / whole;
  // The run is as long whatever is recorded. A duration written as 0.333333 means a third.
  constexpr double slack = 1e-3;
  const double intervals = std::floor(run.duration * rate + slack);
  const double steps = max(run.duration / run.dt - slack, intervals / (rate * run.dt) - 1e-6);
  scene.timing = {run.dt, std::llround(run.spin_up.value() / run.dt), std::llround(intervals) + 1,
                  std::llround(std::ceil(steps))};
  if (rate * run.dt > 1.001 && !scene.stands.empty()) {
    scene.warnings.push_back(fmt::format(
        "frames come faster than the trees' steps, so some are only interpolated. Set run.dt = {:.4g}",
        1 / rate));
  }
  if (const double recorded = intervals / rate; std::abs(recorded / run.duration - 1) > 0.1) {
    scene.warnings.push_back(
        fmt::format("{:g} s is recorded instead of {:g}, since no frame falls later. Raise record.rate",
                    recorded, run.duration));
  }
}

// So that a stand's recording does not grow in proportion to its copies, until each has very little.
void settle_recorded_detail(Scene& scene) {
  const Stands scattered = Stands(scene.stands).subspan(scene.experiment.trees.size());
  if (scene.experiment.scatters.empty()) return;
  RecordSection& record = scene.experiment.record;
  const auto copies = max<std::int64_t>(static_cast<std::int64_t>(tree_count(scattered)), 1);
  if (!record.stand_tips) record.stand_tips = min(max<std::int64_t>(1024 / copies, 4), record.tips);
  if (!record.stand_wind_points)
    record.stand_wind_points = min(max<std::int64_t>(4096 / copies, 8), record.wind_points);
  if (!record.stand_poses) record.stand_poses = record.poses && segment_count(scattered) <= 4096;
}

void warn_about(Scene& scene, const Tree& tree, const std::string& text) {
  scene.warnings.push_back(fmt::format("tree {} {}", in_quotes(tree.name), text));
}

void warn_if_unable_to_stand(Scene& scene, const Tree& tree) {
  if (tree.is_stable()) return;
  warn_about(
      scene, tree,
      fmt::format("cannot hold its own weight (buckling factor {:.2f}), so parts of it will sag far. Raise "
                  "{}tree.youngs_modulus, lower tree.leaf_area or set run.gravity = 0",
                  tree.buckling_factor, tree.wood.root_stiffness ? "tree.root_stiffness or " : ""));
}

void warn_of_what_a_run_will_miss(Scene& scene, const Stand& stand) {
  const Tree& tree = stand.tree;
  const double scale = std::ranges::max(stand.copies, {}, &Placement::scale).scale;
  const double frequency = tree.frequency / scale;
  constexpr double steps_per_swing = 20;
  if (frequency * scene.timing.dt * steps_per_swing > 1) {
    warn_about(scene, tree,
               fmt::format("sways at {:.3g} Hz, too fast for run.dt to follow closely. Use {:.1g} s or less",
                           frequency, 1 / (30 * frequency)));
  }
  const std::vector<double>& heights = scene.experiment.record.strain_heights;
  if (heights == RecordSection{}.strain_heights) return;
  for (const double height : heights) {
    if (!stem_at(tree, height / scale))
      warn_about(scene, tree, fmt::format("has no stem at {:g} m, so no strain is recorded there", height));
  }
}

void require_probes_above_ground(const Scene& scene) {
  for (const Vec3& probe : scene.experiment.record.probes) {
    if ((scene.land.terrain ? scene.land.terrain->level_at(probe).value : probe.z) >= 0) continue;
    throw InputError(fmt::format("{}: the probe at {} is under the ground, which is z = {:.6g}. Raise it",
                                 scene.experiment.source.string(), map_text(probe),
                                 scene.land.standing_at({probe.x, probe.y, 0}).z));
  }
}

void require_two_corners(const Scene& scene) {
  const std::size_t corners = scene.experiment.record.volume_bounds.size();
  if (corners == 0 || corners == 2) return;
  throw InputError(scene.experiment.source.string() +
                   ": record.volume_bounds needs two corners, as in [[-10, 0, 0], [30, 0, 20]]");
}

void require_trees_on_ground(const Scene& scene) {
  constexpr double least_gap = 2;  // m: a survey and a heightmap may differ by this
  const std::shared_ptr<const Terrain>& terrain = scene.land.terrain;
  for (const Stand& stand : Stands(scene.stands).first(scene.experiment.trees.size())) {
    const Vec3& base = stand.base();
    const double gap = terrain ? terrain->distance_at(base).value : base.z;
    if (gap <= max(least_gap, 0.1 * bounds_of(stand.tree.skeleton).size().z)) continue;
    throw InputError(
        fmt::format("{}: tree {} floats at {}, {} m above its ground. Give tree.position a z of 0, which "
                    "stands it on the "
                    "surface, or put land under it with terrain.heightmap or a [[shape]]",
                    scene.experiment.source.string(), in_quotes(stand.tree.name), map_text(base),
                    map_text(base.z - (terrain ? terrain->surface_below(base) : 0))));
  }
}

// The crowns of a few trees, or of many together, and a mast among them at the reference height.
std::vector<std::vector<Vec3>> sites_of_gusts(Stands stands, const Yaw<double>& to_tunnel,
                                              double reference_height) {
  constexpr std::size_t most_groups = 32;
  constexpr std::size_t points_in_stand = 64;
  std::vector<std::vector<Vec3>> groups;
  Bounds bases = bounds_of(forest_among(stands), to_tunnel);
  for (const Stand& stand : singles_among(stands)) bases.include(to_tunnel(stand.base()));
  for (const Stand& stand : forest_among(stands)) groups.push_back(crown_points(stand, to_tunnel));
  for (const Stand& stand : singles_among(stands)) groups.push_back(crown_points(stand, to_tunnel));
  if (groups.size() > most_groups) {
    std::vector<Vec3> pooled;
    for (std::size_t n = 0; n < points_in_stand; ++n) {
      const std::vector<Vec3>& group = groups[n * groups.size() / points_in_stand];
      pooled.push_back(group[n % group.size()]);
    }
    groups = {pooled};
  }
  const Vec3 middle = bases.empty() ? Vec3{} : bases.centre();
  groups.push_back({{middle.x, middle.y, reference_height}});
  return groups;
}

void set_wind(Scene& scene, std::shared_ptr<const WindHistory> history) {
  const WindSection& wind = scene.experiment.wind;
  const double top = top_height(scene.stands);
  WindSettings settings = wind.settings;
  settings.speed *= wind.scale;
  // The default stays out of the resolved experiment, where it would outlive a change of wind.speed.
  settings.convection_speed = wind.convection_speed.value_or(
      min(top > 0 ? mean_speed(settings, top * 2 / 3) : settings.speed, 500.0));
  settings.seed = scene.experiment.run.seed;
  scene.air.wind =
      Wind(settings, std::move(history),
           wind.match_statistics
               ? GustSites{sites_of_gusts(scene.stands, scene.air.to_tunnel, settings.reference_height),
                           settings.convection_speed}
               : GustSites{});
}

}  // namespace

Scene make_trees_alone(Experiment experiment) { return make_planted(in_the_open(std::move(experiment))); }

Scene make_planted(Experiment experiment) {
  Scene scene{.experiment = std::move(experiment)};
  const std::filesystem::path& source = scene.experiment.source;
  if (std::error_code ignored; std::filesystem::is_regular_file(source, ignored))
    scene.inputs.push_back({source, sha256_of(source)});
  scene.land = lay_terrain(scene.experiment, scene.warnings);
  if (const std::filesystem::path& map = scene.experiment.terrain.heightmap; !map.empty())
    scene.inputs.push_back({map, sha256_of(map)});
  Planting planting = plant_trees(scene.experiment, scene.experiment.trees, scene.land);
  scene.experiment.trees = std::move(planting.sections);
  scene.stands = std::move(planting.stands);
  scene.origins = std::move(planting.origins);
  std::ranges::move(planting.inputs, std::back_inserter(scene.inputs));
  std::ranges::move(planting.warnings, std::back_inserter(scene.warnings));
  for (const Stand& stand : scene.stands) warn_if_unable_to_stand(scene, stand.tree);
  plant_forest(scene);
  return scene;
}

void require_stems_apart(const Scene& scene) {
  struct Foot {
    Vec3 base;
    double radius;
    const Stand* stand;
  };
  std::vector<Foot> feet;
  for (const Stand& stand : scene.stands) {
    const double radius = stand.whole().skeleton.front().radius;
    for (const Placement& copy : stand.copies)
      feet.push_back({copy.base, copy.scale * copy.girth * radius, &stand});
  }
  std::ranges::stable_sort(feet, {}, [](const Foot& foot) { return foot.base.x; });
  for (auto foot = feet.begin(); foot != feet.end(); ++foot) {
    for (auto other = foot + 1; other != feet.end() && other->base.x < foot->base.x + foot->radius; ++other) {
      if (norm(other->base - foot->base) >= min(foot->radius, other->radius) / 2) continue;
      throw InputError(fmt::format(
          "{}: stems of {} and {} stand on top of each other, at {}. {}", scene.experiment.source.string(),
          in_quotes(foot->stand->entry), in_quotes(other->stand->entry), map_text(foot->base),
          foot->stand->is_scattered || other->stand->is_scattered
              ? "Move one, or set scatter.min_spacing = 0.5 to keep only one of such stems"
              : "Give each its own tree.position"));
    }
  }
}

Scene with_seed(Scene scene, std::uint64_t seed) {
  WindSettings settings = scene.air.wind.settings();
  settings.seed = seed;
  scene.air.wind = Wind(settings, scene.air.wind.history(), scene.air.wind.sites());
  return scene;
}

Scene with_weather(Scene scene) {
  scene.air.to_tunnel = scene.experiment.wind.to_tunnel();
  scene.air.density = scene.experiment.wind.air_density;
  scene.air.is_pushed = scene.experiment.fluid.coupling == Coupling::two_way;
  scene.air.probes.clear();
  for (const Vec3& probe : scene.experiment.record.probes)
    scene.air.probes.push_back({probe, scene.land.ground_at(probe)});
  require_trees_on_ground(scene);
  if (scene.experiment.damage.is_any()) require_stems_apart(scene);
  require_probes_above_ground(scene);
  if (scene.experiment.fluid.coupling != Coupling::off) fit_box(scene);
  place_blocks(scene.experiment, scene.land, scene.air, scene.warnings);
  fit_empty_box(scene);
  std::shared_ptr<const WindHistory> history = settle_weather(scene);
  settle_spin_up(scene);
  set_timing(scene);
  require_two_corners(scene);
  settle_recorded_detail(scene);
  for (const Stand& stand : scene.stands) warn_of_what_a_run_will_miss(scene, stand);
  tie_rope(scene);
  if (scene.stands.empty() && scene.experiment.blocks.empty() && !scene.experiment.has_land())
    scene.warnings.emplace_back("the experiment has no [[tree]], so the tunnel is empty");
  set_wind(scene, std::move(history));
  return scene;
}

Scene in_weather_of(const Scene& planted, Experiment experiment) {
  return with_weather({.experiment = std::move(experiment),
                       .stands = planted.stands,
                       .origins = planted.origins,
                       .land = planted.land,
                       .fit = planted.fit,
                       .inputs = planted.inputs});
}

std::vector<std::string> warnings_of(const Scene& scene) {
  std::vector<std::string> warnings;
  for (std::size_t n = 0; n < scene.stands.size(); ++n) {
    for (const Repair& repair : scene.origins[n].repairs) {
      if (repair.is_routine()) continue;
      warnings.push_back(
          fmt::format("tree {} was repaired: {}", in_quotes(scene.stands[n].tree.name), repair.description));
    }
  }
  warnings.insert(warnings.end(), scene.warnings.begin(), scene.warnings.end());
  return warnings;
}

}  // namespace bough
