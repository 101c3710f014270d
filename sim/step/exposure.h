#pragma once

#include "sim/dynamics/storm.h"
#include "sim/step/observer.h"

namespace bough {

// The storm that an experiment states, in its air.
Storm storm_of(const Experiment& experiment, const Air& air);
double storm_intensity(const Experiment& experiment);

// With fewer, the gusts that the trees meet are taken to be the open wind's.
inline constexpr std::size_t fewest_trees_in_forest = 10;

// Learns from a run how each tree stands in the wind, and from that what would bring it down. It has its own
// stations and its own clock, so that nothing that is recorded can change what it finds.
class ExposureMeter {
 public:
  // All must outlive it. `rate` is in frames a second. Without `trees` it takes no frames.
  ExposureMeter(const Experiment& experiment, Stands stands, const Air& air, double rate, const Ranks& ranks,
                const Trees* trees = nullptr);

  const Observation& observation() const { return observation_; }
  // Whether frames would tell it anything.
  static bool needs_run(Stands stands, const Air& air, const DamageSection& damage);

  // A frame of that observation.
  void add(const Observed& observed);
  void save_and_load(State& state);
  // Before the next two: gives each rank what the others have measured.
  void share();

  // N m, horizontal, over the frames.
  double peak_moment(std::size_t stand, std::size_t copy) const {
    return square(moments_[stand][index_of(stand, copy)].peak);
  }
  // For each copy of each stand. `is_intact` says that nothing failed in the run. The ranks share the work,
  // and only the first gets all.
  std::vector<std::vector<CriticalWinds>> critical_winds(bool is_intact = true) const;

 private:
  // m^2/s^2, at one station.
  struct WindSums {
    double along_weather = 0, square_ambient = 0, square_local = 0;
  };
  // Of the square root of a base moment, which goes as the wind that would give it.
  struct MomentSums {
    std::array<double, 3> powers{};
    double square_steps = 0, last = 0, peak = 0;
  };
  struct Spread {
    double mean, deviation, skewness;
  };

  static bool is_forest(Stands stands, const Air& air, const DamageSection& damage);
  // Of its sums.
  std::size_t index_of(std::size_t stand, std::size_t copy) const {
    return trees_ != nullptr ? trees_->partition(stand).inverse_order[copy] : copy;
  }
  std::size_t winds_of_copy(std::size_t stand) const {
    return air_.flow ? observation_.stands[stand].stations.size() : 0;
  }
  Spread spread_of(const MomentSums& sums) const;
  double mean_skewness() const;
  // `nearest` has each segment's station.
  TreeExposure exposure(std::size_t stand, std::size_t copy, std::span<const int> nearest) const;
  void add_peak(const MomentSums& sums, double skewness, const Storm& storm, TreeExposure& exposure) const;

  const Experiment& experiment_;
  Stands stands_;
  const Air& air_;
  Ranks ranks_;
  const Trees* trees_;
  Observation observation_;
  double frames_ = 0, square_weather_ = 0;
  std::vector<std::vector<WindSums>> winds_;
  std::vector<std::vector<MomentSums>> moments_;
};

}  // namespace bough
