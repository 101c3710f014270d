#include "sim/run/risk.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "sim/scene/weather.h"
#include "sim/step/exposure.h"
#include "sim/step/simulation.h"
#include "sim/tree/allometry.h"
#include "sim/tree/foliage.h"

namespace bough {

namespace {

constexpr double year = 365.25 * 86400;  // s
// Of ten-minute means, as in the European Wind Turbine Standards II.
constexpr double independent_means_in_year = 23'037;
constexpr std::size_t fewest_means = 48;

struct MeanWind {
  double speed, heading_deg;
};

std::vector<MeanWind> means_of(const MeasuredWind& measured, double averaging) {
  std::vector<MeanWind> means;
  for (std::size_t first = 0, end = 0; first < measured.times.size(); first = end) {
    Vec3 sum;
    double speeds = 0;
    for (; end < measured.times.size() && measured.times[end] < measured.times[first] + 0.999 * averaging;
         ++end) {
      sum += measured.velocities[end];
      speeds += std::hypot(measured.velocities[end].x, measured.velocities[end].y);
    }
    means.push_back({speeds / static_cast<double>(end - first), std::atan2(sum.y, sum.x) * 180 / pi});
  }
  return means;
}

// The distribution with the same mean and mean cube, which weighs strong winds most.
WindSector weibull_of(std::span<const double> speeds) {
  double mean = 0;
  double cube = 0;
  for (const double speed : speeds) {
    mean += speed / static_cast<double>(speeds.size());
    cube += speed * square(speed) / static_cast<double>(speeds.size());
  }
  double low = 0.5;
  double high = 10;
  while (high - low > 1e-6) {
    const double shape = (low + high) / 2;
    (std::tgamma(1 + 3 / shape) > cube * std::pow(std::tgamma(1 + 1 / shape) / mean, 3) ? low : high) = shape;
  }
  return {1, mean / std::tgamma(1 + 1 / low), low};
}

}  // namespace

WindClimate given_climate(const Experiment& experiment, std::size_t headings) {
  const RiskSection& risk = experiment.risk;
  const auto refuse = [&](const std::string& cause) {
    throw InputError(experiment.source.string() + ": " + cause);
  };
  if (risk.weibull_scale.empty()) {
    if (!risk.frequencies.empty() || risk.weibull_shape != RiskSection{}.weibull_shape)
      refuse("risk.weibull_shape and risk.frequencies need risk.weibull_scale too");
    return {};
  }
  if (!experiment.wind.file.empty())
    refuse("both wind.file and risk.weibull_scale give the site's winds. Leave one out");
  const auto for_each = [&](const char* key, std::vector<double> values) {
    if (values.size() == 1) values.resize(headings, values.front());
    if (values.size() != headings)
      refuse(fmt::format("risk.{} has {} values, but needs one, or one for each of {} headings", key,
                         values.size(), headings));
    return values;
  };
  const std::vector<double> scales = for_each("weibull_scale", risk.weibull_scale);
  const std::vector<double> shapes = for_each("weibull_shape", risk.weibull_shape);
  const std::vector<double> frequencies =
      for_each("frequencies", risk.frequencies.empty() ? std::vector{1.0} : risk.frequencies);
  const double total = std::reduce(frequencies.begin(), frequencies.end());
  if (total == 0) refuse("risk.frequencies needs one above 0");
  WindClimate climate;
  for (std::size_t n = 0; n < headings; ++n)
    climate.push_back({frequencies[n] / total, scales[n], shapes[n]});
  return climate;
}

WindClimate climate_of(const MeasuredWind& measured, std::span<const double> headings_deg, double averaging,
                       std::vector<std::string>& warnings) {
  const std::vector<MeanWind> means = means_of(measured, averaging);
  std::vector<double> all;
  std::vector<std::vector<double>> sectors(headings_deg.size());
  for (const MeanWind& mean : means) {
    if (mean.speed == 0) continue;
    const auto gap = [&](double heading) {
      return std::abs(std::remainder(heading - mean.heading_deg, 360));
    };
    sectors[std::ranges::min_element(headings_deg, {}, gap) - headings_deg.begin()].push_back(
        all.emplace_back(mean.speed));
  }
  const auto warn = [&](const std::string& text) {
    warnings.push_back(measured.file.string() + ": " + text);
  };
  if (all.size() < fewest_means) {
    warn(fmt::format(
        "it holds {} mean winds of {:g} s or more, and the chance in a year needs {}. So none is given",
        all.size(), averaging, fewest_means));
    return {};
  }
  if (const double span = static_cast<double>(means.size()) * max(averaging, measured.interval);
      span < 0.9 * year)
    warn(fmt::format("it covers {:.3g} days, which are taken to be like the whole year", span / 86400));
  const bool has_compass = measured.kind == MeasuredWind::Kind::speed_and_direction;
  if (!has_compass && sectors.size() > 1)
    warn("it gives no compass directions, so every heading is taken to be as common");

  WindClimate climate;
  for (const std::vector<double>& sector : sectors) {
    const std::size_t count = has_compass ? sector.size() * sectors.size() : all.size();
    climate.emplace_back(weibull_of(has_compass && sector.size() >= fewest_means ? sector : all)).frequency =
        static_cast<double>(count) / static_cast<double>(means.size() * sectors.size());
  }
  return climate;
}

// Each independent mean has its own luck in gusts. Doubt in the estimate is no part of the chance.
double annual_chance(const WindClimate& climate, std::span<const CriticalWinds> winds, double duration) {
  double passing = 0;
  double weights = 0;
  for (int step = -24; step <= 24; ++step) {
    const double deviations = step / 4.0;
    const double weight = std::exp(-square(deviations) / 2);
    weights += weight;
    for (std::size_t n = 0; n < climate.size(); ++n) {
      const CriticalWind& first = winds[n].first();
      if (!first.speed) continue;
      const double speed = max(*first.speed + deviations * first.scatter, 0.0);
      passing +=
          weight * climate[n].frequency * std::exp(-std::pow(speed / climate[n].scale, climate[n].shape));
    }
  }
  return -std::expm1(-min(independent_means_in_year, year / duration) * passing / weights);
}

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
  experiment.record = {.rate = min(RecordSection{}.rate, 1 / experiment.run.dt)};
}

std::vector<std::vector<CriticalWinds>> critical_winds_in(const Scene& scene, Backend backend,
                                                          const std::function<void(double)>& progress,
                                                          const Ranks& ranks) {
  const Experiment& experiment = scene.experiment;
  if (!ExposureMeter::needs_run(scene.stands, scene.air, experiment.damage))
    return ExposureMeter(experiment, scene.stands, scene.air, 1 / scene.timing.dt, ranks).critical_winds();
  Simulation simulation(scene, backend, {}, nullptr, ranks);
  simulation.measure_exposure();
  try {
    while (simulation.step() < scene.timing.last_step) {
      simulation.advance(scene.timing.last_step);
      progress(scene.timing.progress_at(simulation.step()));
    }
    simulation.flush({});
  } catch (const Divergence& divergence) {
    throw Divergence(
        fmt::format("{}: the run at {:g} m/s that measures the shelter diverged: {}. Lower wind.speed",
                    experiment.source.string(), experiment.wind.settings.speed, divergence.what()));
  }
  return simulation.exposure().critical_winds();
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
    const MeasuredWind measured = read_wind_record(planted_);
    for (const std::string& assumption : measured.assumptions)
      planted_.warnings.push_back(fmt::format("{}: assumed that {}", measured.file.string(), assumption));
    climate_ = climate_of(measured, headings_deg_, planted_.experiment.storm.duration, planted_.warnings);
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

RiskMap RiskStudy::assess(Backend backend, const std::function<void(double)>& progress,
                          const Ranks& ranks) const {
  RiskMap map{headings_deg_,
              storm_of(scene_.experiment, scene_.air),
              scene_.experiment.damage.contact,
              climate_,
              trees_of(scene_),
              scene_.land.terrain};
  for (std::size_t n = 0; n < headings(); ++n) {
    const Scene scene = facing(headings_deg_[n]);
    if (ranks.is_first()) require_memory(scene, backend, ranks);
    const auto own_progress = [&](double done) {
      progress((static_cast<double>(n) + done) / static_cast<double>(headings()));
    };
    auto tree = map.trees.begin();
    for (const std::vector<CriticalWinds>& stand : critical_winds_in(scene, backend, own_progress, ranks)) {
      for (const CriticalWinds& winds : stand) (tree++)->winds.push_back(winds);
    }
  }
  if (!ranks.is_first()) return {};
  for (TreeRisk& tree : map.trees) {
    if (!climate_.empty() && tree.winds[tree.worst()].first().speed)
      tree.annual_chance = annual_chance(climate_, tree.winds, map.storm.duration);
  }
  std::ranges::stable_sort(map.trees, {}, &TreeRisk::line);
  return map;
}

}  // namespace bough
