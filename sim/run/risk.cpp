#include "sim/run/risk.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"
#include "sim/scene/weather.h"
#include "sim/step/exposure.h"
#include "sim/step/simulation.h"
#include "sim/tree/allometry.h"
#include "sim/tree/foliage.h"

namespace bough {
namespace {

constexpr std::size_t most_headings = 72;
// A forest's own gusts are measured in a run. A gale is near enough to a storm, and brings many of them.
constexpr double forest_speed = 15;      // m/s
constexpr double forest_duration = 120;  // s

// The run has the storm's gusts and a steady mean, and nothing in it fails.
void make_storm_like(Experiment& experiment, bool is_forest) {
  WindSection& wind = experiment.wind;
  const bool has_speed =
      wind.speed_is_given && wind.settings.speed > 0 && wind.file.empty() && wind.script == Script::steady;
  if (!has_speed) wind.settings.speed = is_forest ? forest_speed : WindSection{}.settings.speed;
  if (is_forest && !experiment.run.duration_is_given) experiment.run.duration = forest_duration;
  wind.settings.turbulence_intensity = storm_intensity(experiment);
  wind.script = Script::steady;
  wind.script_speed.reset();
  wind.file.clear();
  wind.scale = 1;
  wind.file_start = 0;
  experiment.damage = {.contact = experiment.damage.contact};
  experiment.pull = {};
  experiment.record.poses = false;
  experiment.record.stand_poses = false;
}

std::vector<std::vector<CriticalWinds>> critical_winds_in(const Scene& scene, Backend backend,
                                                          const std::function<void(double)>& progress) {
  const Experiment& experiment = scene.experiment;
  const Observation observation = observation_for(scene.stands, experiment.record);
  ExposureMeter meter(scene.stands, observation, scene.air);
  if (ExposureMeter::needs_run(scene.stands, scene.air, experiment.damage)) {
    Simulation simulation(scene, backend, observation);
    try {
      simulation.run_to_end([&](const Observed& observed) {
        progress(scene.timing.progress_at(simulation.step()));
        if (observed.frame >= 0) meter.add(observed, weather_at(experiment, scene.air.wind, observed.time));
      });
    } catch (const Divergence& divergence) {
      throw RunError(
          fmt::format("{}: the run at {:g} m/s that measures the shelter diverged: {}. Lower wind.speed",
                      experiment.source.string(), experiment.wind.settings.speed, divergence.what()));
    }
  }
  return meter.critical_winds(storm_of(experiment, scene.air), experiment.damage, true);
}

std::vector<TreeRisk> trees_of(const Scene& scene) {
  std::vector<TreeRisk> trees;
  for (const Stand& stand : scene.stands) {
    const std::vector<int>& lines = scene.origins[&stand - scene.stands.data()].lines;
    const Skeleton& skeleton = stand.whole().skeleton;
    const StemProfile stem(skeleton);
    const double height = bounds_of(skeleton).high.z;
    const double radius = std::sqrt(crown_plan_area(skeleton) / pi);
    for (std::size_t n = 0; n < stand.copies.size(); ++n) {
      const Placement& copy = stand.copies[n];
      trees.push_back({stand.tree.name, stand.entry, n, copy.base, copy.scale * height,
                       copy.girth * stem.dbh(copy.scale), copy.scale * radius, lines.empty() ? 0 : lines[n]});
    }
  }
  return trees;
}

template <class Wind>
std::size_t weakest_of(const std::vector<CriticalWinds>& winds, const Wind& wind) {
  const auto speed = [&](const CriticalWinds& own) {
    return std::invoke(wind, own).speed.value_or(Bounds::far);
  };
  return std::ranges::min_element(winds, {}, speed) - winds.begin();
}

}  // namespace

std::size_t TreeRisk::worst_for(CriticalWind CriticalWinds::* failure) const {
  return weakest_of(winds, failure);
}
std::size_t TreeRisk::worst() const { return weakest_of(winds, &CriticalWinds::first); }

RiskStudy::RiskStudy(Experiment experiment) : headings_deg_(experiment.risk.headings_deg) {
  const std::string source = experiment.source.string();
  if (headings_deg_.empty()) headings_deg_ = {experiment.wind.heading_deg};
  if (headings_deg_.size() > most_headings)
    throw InputError(fmt::format("{}: risk.headings_deg has {} headings, but the limit is {}", source,
                                 headings_deg_.size(), most_headings));
  climate_ = given_climate(experiment, headings_deg_.size());
  planted_ = make_planted(std::move(experiment));
  if (planted_.stands.empty()) throw InputError(source + ": it has no [[tree]] to assess");
  require_stems_apart(planted_);
  if (!planted_.experiment.wind.file.empty()) {
    const MeasuredWind record = read_wind_record(planted_);
    for (const std::string& assumption : record.assumptions)
      planted_.warnings.push_back(fmt::format("{}: assumed that {}", record.file.string(), assumption));
    climate_ = climate_of(record, headings_deg_, planted_.experiment.storm.duration, planted_.warnings);
    for (WindSector& sector : climate_) sector.scale *= max(planted_.experiment.wind.scale, 1e-9);
  }
  make_storm_like(planted_.experiment, tree_count(planted_.stands) >= fewest_trees_in_forest);
  // The last is kept, and the others are only checked.
  for (std::size_t n = headings_deg_.size(); n-- > 0;) scene_ = facing(headings_deg_[n]);
}

Scene RiskStudy::facing(double heading_deg) const {
  Scene scene = planted_;
  scene.experiment.wind.heading_deg = heading_deg;
  return with_weather(std::move(scene));
}

RiskMap RiskStudy::assess(Backend backend, const std::function<void(double)>& progress) const {
  RiskMap map{headings_deg_, storm_of(scene_.experiment, scene_.air), scene_.experiment.damage.contact,
              climate_, trees_of(scene_)};
  for (std::size_t n = 0; n < headings(); ++n) {
    const Scene scene = facing(headings_deg_[n]);
    require_memory(scene, backend);
    const auto own_progress = [&](double done) {
      progress((static_cast<double>(n) + done) / static_cast<double>(headings()));
    };
    auto tree = map.trees.begin();
    for (const std::vector<CriticalWinds>& stand : critical_winds_in(scene, backend, own_progress)) {
      for (const CriticalWinds& winds : stand) (tree++)->winds.push_back(winds);
    }
  }
  for (TreeRisk& tree : map.trees) {
    if (!climate_.empty() && tree.winds[tree.worst()].first().speed)
      tree.annual_chance = annual_chance(climate_, tree.winds, map.storm.duration);
  }
  std::ranges::stable_sort(map.trees, {}, &TreeRisk::line);
  return map;
}

}  // namespace bough
