#include "sim/step/exposure.h"

#include <numbers>

#include "core/cpu.h"

namespace bough {
namespace {

// Scattered trees share their stations out, down to a few each. With no solver there is no shelter to find.
Observation shelter_stations(Stands stands, const Air& air, double rate) {
  constexpr std::size_t most_each = 512;
  constexpr std::size_t fewest_each = 8;
  constexpr std::size_t among_scattered = 4096;
  std::size_t scattered = 0;
  for (const Stand& stand : stands) scattered += stand.is_scattered ? stand.copies.size() : 0;
  Observation observation{
      .rate = rate, .ambient_winds = air.flow.has_value(), .mean_poses = false, .is_gathered = false};
  for (const Stand& stand : stands) {
    const std::size_t count =
        stand.is_scattered ? clamp(among_scattered / max<std::size_t>(scattered, 1), fewest_each, most_each)
                           : most_each;
    const Skeleton& skeleton = stand.tree.skeleton;
    observation.stands.push_back(
        {.stations = {skeleton, spread_segments(skeleton, air.flow ? static_cast<int>(count) : 1)}});
  }
  return observation;
}

void add_note(std::span<CriticalWinds> winds, std::string_view note) {
  for (CriticalWinds& own : winds) {
    for (CriticalWind* each : {&own.breaking, &own.uprooting}) {
      if (each->speed) each->note.append(each->note.empty() ? "" : "; ").append(note);
    }
  }
}

// Onto the first rank.
void gather(const Ranks& ranks, std::vector<CriticalWinds>& winds) {
  if (ranks.is_alone()) return;
  struct Numbers {
    std::optional<double> speed;
    double error, height, scatter;
    std::size_t note_length;
  };
  std::vector<Numbers> numbers;
  std::string notes;
  for (const CriticalWinds& both : winds) {
    for (const CriticalWind* own : {&both.breaking, &both.uprooting}) {
      numbers.push_back({own->speed, own->error, own->height, own->scatter, own->note.size()});
      notes += own->note;
    }
  }
  ranks.gather(numbers);
  ranks.gather(notes);
  winds.resize(numbers.size() / 2);
  for (std::size_t n = 0, start = 0; n < numbers.size(); start += numbers[n++].note_length) {
    const auto& [speed, error, height, scatter, length] = numbers[n];
    (n % 2 == 0 ? winds[n / 2].breaking : winds[n / 2].uprooting) = {speed, error, height,
                                                                     notes.substr(start, length), scatter};
  }
}

}  // namespace

Storm storm_of(const Experiment& experiment, const Air& air) {
  Storm storm{air.wind.settings(), air.to_tunnel.inverse()(Vec3{1, 0, 0}), experiment.storm.duration,
              air.density};
  storm.wind.turbulence_intensity = storm_intensity(experiment);
  return storm;
}

// A steady run, a record or a script does not make a storm steady, but a gustier site makes it gustier.
double storm_intensity(const Experiment& experiment) {
  return experiment.storm.turbulence_intensity.value_or(
      max(experiment.wind.settings.turbulence_intensity, WindSection{}.settings.turbulence_intensity));
}

ExposureMeter::ExposureMeter(const Experiment& experiment, Stands stands, const Air& air, double rate,
                             const Ranks& ranks, const Trees* trees)
    : experiment_(experiment),
      stands_(stands),
      air_(air),
      ranks_(ranks),
      trees_(trees),
      observation_(shelter_stations(stands, air, rate)) {
  for (const Stand& stand : stands) {
    winds_.emplace_back(stand.copies.size() * winds_of_copy(winds_.size()));
    moments_.emplace_back(stand.copies.size());
  }
}

void ExposureMeter::save_and_load(State& state) {
  state(frames_, square_weather_);
  for (std::size_t n = 0; n < stands_.size(); ++n)
    state.parts(trees_->own(n).of(std::span(winds_[n]), winds_of_copy(n)),
                trees_->own(n).of(std::span(moments_[n])));
}

void ExposureMeter::share() {
  for (std::size_t n = 0; n < stands_.size(); ++n) {
    ranks_.share(std::span(winds_[n]), trees_->partition(n).parts, winds_of_copy(n));
    ranks_.share(std::span(moments_[n]), trees_->partition(n).parts);
  }
}

bool ExposureMeter::is_forest(Stands stands, const Air& air, const DamageSection& damage) {
  return tree_count(stands) >= fewest_trees_in_forest && (air.empty_flow || damage.contact);
}

bool ExposureMeter::needs_run(Stands stands, const Air& air, const DamageSection& damage) {
  return air.flow || is_forest(stands, air, damage);
}

void ExposureMeter::add(const Observed& observed) {
  const Vec3f weather = weather_at(experiment_, air_.wind, observed.time);
  square_weather_ += dot(weather, weather);
  for (std::size_t stand = 0; stand < stands_.size(); ++stand) {
    const StandReading& reading = observed.stands[stand];
    const Portion& own = trees_->own(stand);
    for (std::size_t n = 0; n < own.count * winds_of_copy(stand); ++n) {
      WindSums& sums = winds_[stand][own.first * winds_of_copy(stand) + n];
      sums.along_weather += dot(reading.ambient_wind[n], weather);
      sums.square_ambient += dot(reading.ambient_wind[n], reading.ambient_wind[n]);
      sums.square_local += dot(reading.local_wind[n], reading.local_wind[n]);
    }
    for (std::size_t n = 0; n < own.count; ++n) {
      MomentSums& sums = moments_[stand][own.first + n];
      const Vec3 moment = reading.base_moment[n].as<double>();
      const double root = std::sqrt(norm(Vec3{moment.x, moment.y, 0}));
      sums.powers = {sums.powers[0] + root, sums.powers[1] + square(root),
                     sums.powers[2] + root * square(root)};
      if (frames_ > 0) sums.square_steps += square(root - sums.last);
      sums.last = root;
      sums.peak = max(sums.peak, root);
    }
  }
  ++frames_;
}

ExposureMeter::Spread ExposureMeter::spread_of(const MomentSums& sums) const {
  const double mean = sums.powers[0] / frames_;
  const double variance = max(sums.powers[1] / frames_ - square(mean), 1e-8 * square(mean) + 1e-30);
  const double third = sums.powers[2] / frames_ - mean * (3 * variance + square(mean));
  return {mean, std::sqrt(variance), third / std::pow(variance, 1.5)};
}

// One tree's is far too noisy.
double ExposureMeter::mean_skewness() const {
  double sum = 0;
  for (const std::vector<MomentSums>& stand : moments_) {
    for (const MomentSums& sums : stand) sum += clamp(spread_of(sums).skewness, -1.0, 2.0);
  }
  return max(sum / static_cast<double>(tree_count(stands_)), -0.5);
}

// Davenport's peak factor at the rate of the run's own swings, with Winterstein's term for skewness.
void ExposureMeter::add_peak(const MomentSums& sums, double skewness, const Storm& storm,
                             TreeExposure& exposure) const {
  const Spread spread = spread_of(sums);
  const double rate =
      std::sqrt(sums.square_steps / frames_) * observation_.rate / (2 * pi * spread.deviation);
  const double usual = std::sqrt(2 * std::log(max(storm.duration * rate, 2.0)));
  const double normal = usual + std::numbers::egamma / usual;
  const double per_skewness = (square(normal) - 1) / 6;
  const double factor = normal + skewness * per_skewness;
  const double peak = spread.mean + factor * spread.deviation;
  // The run holds only so many independent gusts, which the trees' mean skewness counts twice.
  const double gusts =
      max(frames_ / observation_.rate * storm.wind.convection_speed / (2 * storm.wind.length_scale), 1.0);
  const double of_run = (1 + square(factor) / 2 + 3 * square(per_skewness)) / gusts;
  const double of_storm = square(pi / usual * (1 + skewness * normal / 3)) / 6;
  exposure.peak_moment = square(peak);
  exposure.peak_doubt = std::sqrt(of_run + of_storm) * spread.deviation / peak;
}

// Both winds have the same gusts, so their ratio holds little of the run's chance.
TreeExposure ExposureMeter::exposure(std::size_t stand, std::size_t copy,
                                     std::span<const int> nearest) const {
  const Placement& own = stands_[stand].copies[copy];
  const std::size_t first = index_of(stand, copy) * observation_.stands[stand].stations.size();
  const bool is_steered = air_.flow && (air_.flow->land || !air_.flow->blocks.empty());
  TreeExposure exposure{.speed = air_.wind.settings().speed};
  for (std::size_t n = 0; n < nearest.size(); ++n) {
    const WindSums sums = air_.flow ? winds_[stand][first + nearest[n]] : WindSums{};
    const double height = own.base.z - own.ground + own.placed(stands_[stand].tree.skeleton[n].middle()).z;
    exposure.site.push_back(is_steered && square_weather_ > 0 ? std::abs(sums.along_weather) / square_weather_
                                                              : air_.wind.profile_scale(height));
    if (air_.empty_flow && exposure.speed > 0)
      exposure.shelter.push_back(sums.square_ambient > 0 ? std::sqrt(sums.square_local / sums.square_ambient)
                                                         : 1);
  }
  return exposure;
}

std::vector<std::vector<CriticalWinds>> ExposureMeter::critical_winds(bool is_intact) const {
  constexpr double shortest_run = 20;  // s
  const Storm storm = storm_of(experiment_, air_);
  const WindSettings& wind = air_.wind.settings();
  const bool is_storm_like = is_intact && !air_.wind.history() && wind.speed > 0 &&
                             wind.turbulence_intensity == storm.wind.turbulence_intensity &&
                             frames_ >= shortest_run * max(observation_.rate, 2.0);
  const bool is_among_trees = is_forest(stands_, air_, experiment_.damage);
  const bool has_peaks = is_storm_like && is_among_trees;
  const double skewness = has_peaks ? mean_skewness() : 0;
  std::vector<std::vector<CriticalWinds>> all(stands_.size());
  std::vector<Batches> lists;
  for (const Stand& stand : stands_)
    lists.push_back({stand.copies.size(), lane_count, static_cast<double>(stand.tree.skeleton.size())});
  const std::vector<Partition> partitions = ranks_.partition(lists);
  const auto estimate = [&](std::size_t stand) {
    std::vector<int> nearest;
    for (const Cylinder& segment : stands_[stand].tree.skeleton)
      nearest.push_back(observation_.stands[stand].stations.nearest(segment.middle()));
    all[stand] = estimate_critical_winds(
        stands_[stand], storm,
        [&](std::size_t copy) {
          TreeExposure own = exposure(stand, copy, nearest);
          const MomentSums& sums = moments_[stand][index_of(stand, copy)];
          if (has_peaks && sums.peak > 0) add_peak(sums, skewness, storm, own);
          return own;
        },
        partitions[stand][ranks_.own()]);
    if (air_.empty_flow && wind.speed == 0) {
      add_note(all[stand], "wind.speed is 0, so its shelter is not known and is left out");
    } else if (is_among_trees && !has_peaks) {
      add_note(all[stand],
               "the forest's own gusts are left out, so it may be overrated. They need 20 s of the storm's "
               "gusts, in which nothing fails");
    }
  };
  // A large stand shares out its own copies.
  std::vector<std::size_t> small;
  for (std::size_t n = 0; n < stands_.size(); ++n)
    stands_[n].copies.size() > lane_count ? estimate(n) : small.push_back(n);
  in_parallel(small.size(), [&](std::size_t n) { estimate(small[n]); });
  for (std::vector<CriticalWinds>& stand : all) gather(ranks_, stand);
  return all;
}

}  // namespace bough
