#include "sim/dynamics/storm.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "core/cpu.h"
#include "sim/dynamics/gust_factor.h"
#include "sim/dynamics/stand_dynamics.h"
#include "sim/dynamics/statics.h"
#include "sim/tree/tree.h"

namespace bough {
namespace {

constexpr double strongest_gust = 250;  // m/s up to which the stem is tried
constexpr double speed_tolerance = 2e-3;

// Shelter comes from the drag of the wood and leaves upwind. By momentum theory, 1 / shelter - 1 goes as
// their drag coefficient, which is here `drag_ratio` times what it was.
std::vector<double> felt_wind(const TreeExposure& exposure, double drag_ratio) {
  std::vector<double> felt = exposure.site;
  for (std::size_t n = 0; n < exposure.shelter.size(); ++n)
    felt[n] *= exposure.shelter[n] / (exposure.shelter[n] + drag_ratio * (1 - exposure.shelter[n]));
  return felt;
}

Settling careful_settling() { return {.tolerance = speed_tolerance / 4}; }

// For a forest's many copies. Only the stem need come to rest, which it does long before twigs that stream in
// a gale. A slender crown may fold up under this though it would bear the wind.
Settling brisk_settling(const Tree& tree) {
  Settling settling{.step = 0.75, .dashpot = 1.5, .steps_from_rest = 20, .tolerance = speed_tolerance / 4};
  const double half_height = bounds_of(tree.skeleton).high.z / 2;
  for (const int segment : stem_segments(tree)) {
    if (segment == 0 || tree.skeleton[segment].start.z <= half_height)
      settling.joints.push_back(tree.linkage.link_of_segment[segment]);
  }
  return settling;
}

// The loads that a steady wind is raised to, in this order.
enum Limit : std::uint8_t { measured_peak, stem_strength, anchorage };

// Raises a steady wind on each of some copies until it reaches each limit. They settle side by side.
class StemTrials {
 public:
  struct Search {
    double load = 0;        // the share of the limit that the last wind took
    double exponent = 1.8;  // of the load's growth with the speed
    double aim = 0;         // m/s at which it should be reached
    bool is_done = false;
  };
  struct Trial {
    TreeExposure exposure;
    std::array<Search, 3> searches;
    std::vector<double> felt;
    double at_rest = 0, height = 0;  // its stem's stress over the strength, and where that is greatest
    std::optional<double> top;       // m: where the stem's upper half is then well past its strength
    double speed = 0;                // m/s that it last bore
    double correction = 1;           // as in GustFactor::Crown
    bool is_sound = true;
  };

  StemTrials(const Stand& stand, std::span<const Placement> copies, const Storm& storm,
             std::vector<Trial> trials, Settling settling)
      : tree_(stand.tree),
        uprooting_moment_(stand.uprooting_moment()),
        copies_(copies),
        loading_(tree_, {.wind = storm.heading, .air_density = storm.air_density}, std::move(settling),
                 copies),
        stress_(tree_),
        stem_(stem_segments(tree_)),
        trials_(std::move(trials)),
        speeds_(copies.size()) {
    const double half_height = bounds_of(tree_.skeleton).high.z / 2;
    const auto is_high = [&](int segment) {
      return segment > 0 && tree_.skeleton[segment].start.z > half_height;
    };
    std::ranges::copy_if(stem_, std::back_inserter(top_), [&, bole = top_of_bole(tree_)](int segment) {
      return is_high(segment) && segment <= bole;
    });
    std::erase_if(stem_, is_high);
    for (std::size_t n = 0; n < trials_.size(); ++n) {
      Trial& trial = trials_[n];
      trial.at_rest = stress(n);
      trial.searches[measured_peak] = {.aim = 1.5 * trial.exposure.speed,
                                       .is_done = trial.exposure.peak_moment == 0};
      feel(n, 1);
    }
  }

  std::vector<Trial>& trials() { return trials_; }

  // In the shelter that it would have if the drag coefficients were `drag_ratio` times what they were.
  void feel(std::size_t copy, double drag_ratio) {
    Trial& trial = trials_[copy];
    trial.felt = felt_wind(trial.exposure, drag_ratio);
    trial.searches[stem_strength].is_done = trial.searches[anchorage].is_done = false;
    loading_.set_exposure(copy, trial.felt);
  }

  // In proportion to the first one's drag coefficient at a speed (m/s); zero if it has none.
  double drag_factor(double speed) {
    if (!(speed > 0) || !can_go_on(0)) return 0;
    speeds_[0] = speed;
    settle();
    return can_go_on(0) ? norm(loading_.dynamics().drag(0)) / square(speed) : 0;
  }

  // From each one's aim, by secant steps on logarithms, in which the load is nearly straight. The later
  // limits learn from the same steps.
  void reach(Limit limit, int most_steps = 40) {
    const auto goes_on = [&](std::size_t n) { return !trials_[n].searches[limit].is_done && can_go_on(n); };
    for (int iteration = 0; iteration < most_steps; ++iteration) {
      bool any = false;
      for (std::size_t n = 0; n < trials_.size(); ++n) {
        if (!goes_on(n)) continue;
        any = true;
        const double last = trials_[n].speed;
        const double aim = trials_[n].searches[limit].aim;
        speeds_[n] =
            min(iteration == 0 && limit != anchorage ? aim : clamp(aim, last / 2, 2 * last), strongest_gust);
      }
      if (!any) return;
      settle();
      for (std::size_t n = 0; n < trials_.size(); ++n) {
        if (goes_on(n)) aim_again(n, limit, iteration > 0 || limit == anchorage);
      }
    }
  }

 private:
  bool can_go_on(std::size_t copy) const { return trials_[copy].is_sound && trials_[copy].at_rest < 1; }

  void settle() {
    loading_.settle(speeds_);
    for (std::size_t n = 0; n < trials_.size(); ++n) trials_[n].is_sound = loading_.dynamics().is_sound(n);
  }

  void aim_again(std::size_t copy, Limit first, bool has_earlier) {
    // The last step is taken on trust. The moment at the base grows more smoothly than the worst stress does.
    constexpr std::array tolerances{0.05, speed_tolerance, 0.03};
    Trial& trial = trials_[copy];
    const double rise = has_earlier ? std::log(speeds_[copy] / trial.speed) : 0;
    trial.speed = speeds_[copy];
    for (int limit = first; limit <= anchorage; ++limit) {
      Search& search = trial.searches[limit];
      // A wind may first ease a leaning stem.
      const double load = max(share_of(static_cast<Limit>(limit), copy), 1e-6);
      // Two speeds that are too close would give the slope of what has not settled.
      if (std::abs(rise) > 5 * speed_tolerance)
        search.exponent = clamp(std::log(load / search.load) / rise, 0.3, 3.0);
      search.load = load;
      const double growth = std::pow(load, -1 / search.exponent);
      search.aim = trial.speed * growth;
      search.is_done =
          std::abs(growth - 1) < tolerances[limit] || (trial.speed >= strongest_gust && growth > 1);
    }
  }

  double share_of(Limit limit, std::size_t copy) {
    const Trial& trial = trials_[copy];
    if (limit == stem_strength) return (stress(copy) - trial.at_rest) / (1 - trial.at_rest);
    const Vec3 moment = loading_.dynamics().base_moment(copy);
    return std::hypot(moment.x, moment.y) /
           (limit == anchorage ? copies_[copy].bulk() * uprooting_moment_ : trial.exposure.peak_moment);
  }

  double stress(std::size_t copy) {
    const auto ratio_at = [&](int segment) {
      return stress_.at(segment, copies_[copy], loading_.joint_angles(copy),
                        static_cast<float>(tree_.wood.bend_per_twist())) /
             tree_.wood.bending_strength();
    };
    const auto height_of = [&](int segment) { return copies_[copy].scale * tree_.skeleton[segment].start.z; };
    const int weakest = std::ranges::max(stem_, {}, ratio_at);
    trials_[copy].height = height_of(weakest);
    const auto top = std::ranges::max_element(top_, {}, ratio_at);
    const bool goes_first = top != top_.end() && ratio_at(*top) > 1.25 * ratio_at(weakest);
    trials_[copy].top = goes_first ? std::optional(height_of(*top)) : std::nullopt;
    return ratio_at(weakest);
  }

  const Tree& tree_;
  double uprooting_moment_;
  std::span<const Placement> copies_;
  SteadyLoading loading_;
  BendingStress stress_;
  std::vector<int> stem_, top_;  // its segments below and above half the height
  std::vector<Trial> trials_;
  std::vector<double> speeds_;  // m/s
};

using StemTrial = StemTrials::Trial;

GustFactor::Crown crown_in(const StemTrial& trial, const Placement& copy, const GustFactor& factor) {
  GustFactor::Crown crown = factor.crown_of(copy, trial.exposure.site, trial.felt);
  crown.correction = trial.correction;
  return crown;
}

// A forest makes gusts of its own, and its crowns may prop each other. The run's peak moment holds both.
void correct_by_run(StemTrial& trial, const Placement& copy, const GustFactor& factor) {
  const double speed = trial.exposure.speed;
  if (trial.exposure.peak_moment == 0 || trial.speed == 0) return;
  trial.correction =
      trial.searches[measured_peak].aim / (speed * factor.at(crown_in(trial, copy, factor), speed).expected);
}

CriticalWind verdict_of(const StemTrial& trial, Limit limit, const Placement& copy,
                        const GustFactor& factor) {
  const bool is_stem = limit == stem_strength;
  const double height = is_stem ? trial.height : 0;
  const StemTrials::Search& search = trial.searches[limit];
  const bool is_reached = trial.is_sound || search.is_done;
  if (trial.at_rest >= 1)
    return {is_stem ? std::optional(0.0) : std::nullopt, 0, height, "the stem cannot bear its own weight"};
  if (is_reached && search.aim > (1 + speed_tolerance) * strongest_gust)
    return {.note = fmt::format("the {} a gust of {:g} m/s", is_stem ? "stem bears" : "roots bear",
                                strongest_gust)};
  if (!is_reached && (trial.speed == 0 || search.aim > 3 * trial.speed))
    return {.note = fmt::format("a branch folds up in a wind far too light to {}",
                                is_stem ? "break the stem" : "uproot the tree")};

  const GustFactor::Crown crown = crown_in(trial, copy, factor);
  const double mean = factor.mean_for(crown, search.aim);
  const auto [expected, deviation] = factor.at(crown, mean);
  const double doubt = is_reached ? 0 : std::abs(std::log(search.aim / trial.speed)) / 4;
  CriticalWind wind{.speed = mean,
                    .error = mean * std::hypot(max(deviation / expected, trial.exposure.peak_doubt), doubt),
                    .height = height,
                    .scatter = mean * deviation / expected};
  if (!is_reached) {
    wind.note =
        fmt::format("a branch folds up in gusts beyond {:.0f} m/s, so the rest is extrapolated", trial.speed);
  } else if (is_stem && trial.top) {
    wind.note = fmt::format("its top would break off sooner, {:.1f} m up", *trial.top);
  }
  return wind;
}

// How far crowns streamline: a drag coefficient at the storm's mean speed over that at the run's.
struct Streamlining {
  double exponent = 0;  // of the coefficient's change with the speed

  double at(double speed, double run_speed) const { return min(std::pow(speed / run_speed, exponent), 2.0); }
};

// One for each class of size, since a larger crown averages more of the gusts away.
class GustFactors {
 public:
  GustFactors(const Stand& stand, const Storm& storm,
              const std::function<TreeExposure(std::size_t)>& exposure_of) {
    for (std::size_t n = 0; n < stand.copies.size(); ++n) {
      const Placement& copy = stand.copies[n];
      if (!factors_.contains(class_of(copy)))
        factors_.try_emplace(class_of(copy), stand.tree, copy, storm, felt_wind(exposure_of(n), 1));
    }
  }

  const GustFactor& of(const Placement& copy) const { return factors_.at(class_of(copy)); }

 private:
  static long class_of(const Placement& copy) { return std::lround(std::log(copy.scale) / 0.1); }

  std::map<long, GustFactor> factors_;
};

double storm_speed_of(const StemTrial& trial, const Placement& copy, const GustFactor& factor) {
  return factor.mean_for(crown_in(trial, copy, factor),
                         min(trial.searches[stem_strength].aim, strongest_gust));
}

// Shelter was measured in the run's wind. In the storm's the crowns have streamlined, so it is tried again.
Streamlining try_one(StemTrials& stems, const Placement& copy, const GustFactor& factor) {
  StemTrial& trial = stems.trials().front();
  const double in_run = trial.exposure.shelter.empty() ? 0 : stems.drag_factor(trial.exposure.speed);
  stems.reach(measured_peak);
  correct_by_run(trial, copy, factor);
  stems.reach(stem_strength);
  if (in_run == 0) return {};
  const double speed = storm_speed_of(trial, copy, factor);
  // Others may fall in far stronger winds than this one, so the exponent needs two speeds that are apart.
  const double run_speed = trial.exposure.speed;
  const double other = std::abs(std::log(speed / run_speed)) < 0.4 ? 1.5 * run_speed : speed;
  const double in_other = stems.drag_factor(other);
  if (in_other == 0) return {};
  const Streamlining found{std::log(in_other / in_run) / std::log(other / run_speed)};
  stems.feel(0, found.at(speed, run_speed));
  stems.reach(stem_strength);
  return found;
}

// The others' neighbours streamline as that one does.
void try_others(StemTrials& stems, std::span<const Placement> copies, const GustFactors& factors,
                const Streamlining& streamlining) {
  stems.reach(measured_peak);
  for (std::size_t n = 0; n < copies.size(); ++n)
    correct_by_run(stems.trials()[n], copies[n], factors.of(copies[n]));
  // A stronger storm leaves less shelter, in which a lighter one would do. So each round goes part of the
  // way.
  constexpr int rounds = 2;
  constexpr double relaxation = 0.65;
  std::vector<double> speeds;  // m/s, whose shelter each feels
  for (const StemTrial& trial : stems.trials()) speeds.push_back(trial.exposure.speed);
  for (int round = 0; round < rounds && streamlining.exponent != 0; ++round) {
    stems.reach(stem_strength, 1);
    for (std::size_t n = 0; n < copies.size(); ++n) {
      const StemTrial& trial = stems.trials()[n];
      speeds[n] *= std::pow(storm_speed_of(trial, copies[n], factors.of(copies[n])) / speeds[n], relaxation);
      stems.feel(n, streamlining.at(speeds[n], trial.exposure.speed));
    }
  }
  stems.reach(stem_strength);
}

// Once the stems have been tried, which the roots' trial then leaves behind.
void give_verdicts(StemTrials& stems, std::span<const Placement> copies, const GustFactors& factors,
                   std::span<CriticalWinds> winds) {
  for (std::size_t n = 0; n < copies.size(); ++n)
    winds[n].breaking = verdict_of(stems.trials()[n], stem_strength, copies[n], factors.of(copies[n]));
  stems.reach(anchorage);
  for (std::size_t n = 0; n < copies.size(); ++n)
    winds[n].uprooting = verdict_of(stems.trials()[n], anchorage, copies[n], factors.of(copies[n]));
}

StemTrial trial_from(TreeExposure exposure, const StemTrials::Search& start) {
  return {std::move(exposure), {start, start, start}};
}

// What one copy bears, tried by itself.
struct LoneTrial {
  CriticalWinds winds;
  Streamlining streamlining;
  StemTrials::Search start;  // for others like it: from below, where no branch has folded up
  bool is_sound = true;
};

LoneTrial try_alone(const Stand& stand, const Placement& copy, const Storm& storm, TreeExposure exposure,
                    const GustFactors& factors) {
  constexpr double first_guess = 20;  // m/s
  StemTrials stems(stand, {&copy, 1}, storm, {trial_from(std::move(exposure), {.aim = first_guess})},
                   careful_settling());
  const StemTrial& trial = stems.trials().front();
  LoneTrial found{.streamlining = try_one(stems, copy, factors.of(copy))};
  found.start = {.exponent = trial.searches[stem_strength].exponent, .aim = max(0.8 * trial.speed, 1.0)};
  give_verdicts(stems, {&copy, 1}, factors, {&found.winds, 1});
  found.is_sound = trial.is_sound;
  return found;
}

}  // namespace

std::vector<CriticalWinds> estimate_critical_winds(
    const Stand& stand, const Storm& storm, const std::function<TreeExposure(std::size_t copy)>& exposure_of,
    std::optional<Portion> some) {
  const Portion own = some.value_or(Portion{0, stand.copies.size()});
  const std::size_t count = own.count;
  if (count == 0) return {};
  std::vector<std::size_t> by_size(stand.copies.size());
  std::iota(by_size.begin(), by_size.end(), 0);
  std::ranges::stable_sort(by_size, {}, [&](std::size_t n) { return stand.copies[n].scale; });
  const GustFactors factors(stand, storm, exposure_of);
  const auto alone = [&](std::size_t n) {
    return try_alone(stand, stand.copies[n], storm, exposure_of(n), factors);
  };
  const LoneTrial pilot = alone(by_size[by_size.size() / 2]);
  if (by_size.size() == 1) return {pilot.winds};

  // Past a branch that folds up, the speed rests on the winds that were tried. So such a copy is tried alone.
  std::vector<CriticalWinds> all(count);
  std::vector<std::uint8_t> folds(count, 1);
  in_parallel(pilot.is_sound ? (count + lane_count - 1) / lane_count : 0, [&](std::size_t batch) {
    const std::size_t first = batch * lane_count;
    const auto copies =
        own.of(std::span(stand.copies)).subspan(first, min<std::size_t>(lane_count, count - first));
    std::vector<StemTrial> trials;
    trials.reserve(copies.size());
    for (std::size_t n = 0; n < copies.size(); ++n)
      trials.push_back(trial_from(exposure_of(own.first + first + n), pilot.start));
    StemTrials stems(stand, copies, storm, std::move(trials), brisk_settling(stand.tree));
    try_others(stems, copies, factors, pilot.streamlining);
    give_verdicts(stems, copies, factors, std::span(all).subspan(first));
    for (std::size_t n = 0; n < copies.size(); ++n) folds[first + n] = stems.trials()[n].is_sound ? 0 : 1;
  });
  in_parallel(count, [&](std::size_t n) {
    if (folds[n] != 0) all[n] = alone(own.first + n).winds;
  });
  return all;
}

}  // namespace bough
