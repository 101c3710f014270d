#pragma once

// The winds that would bring down each tree of an experiment, and how often its site has them. docs/risk.md
// has the method.

#include <span>

#include "sim/config/experiment.h"
#include "sim/dynamics/storm.h"
#include "sim/import/wind/measured_wind.h"
#include "sim/scene/scene.h"

namespace bough {

// Of the mean winds that blow toward one heading: the share of the time, and their Weibull distribution.
struct WindSector {
  double frequency = 1;
  double scale = 0, shape = 2;  // the first in m/s
};

// One for each heading. Empty if it is not known.
using WindClimate = std::vector<WindSector>;

// Both throw an InputError.
WindClimate given_climate(const Experiment& experiment, std::size_t headings);
// Fitted to the record's means over `averaging` (s). Each goes to the heading that is nearest its own.
WindClimate climate_of(const MeasuredWind& measured, std::span<const double> headings_deg, double averaging,
                       std::vector<std::string>& warnings);

// Of a tree that has these winds, one for each heading, in storms that last `duration` (s).
double annual_chance(const WindClimate& climate, std::span<const CriticalWinds> winds, double duration);

struct TreeRisk {
  std::string name, entry;  // of its stand, and of its [[tree]]
  std::size_t copy = 0;
  Vec3 position;                                 // m
  double height = 0, dbh = 0, crown_radius = 0;  // m
  int line = 0;                                  // of its stem map, if it has one
  std::vector<CriticalWinds> winds;              // for each heading
  std::optional<double> annual_chance;

  // The headings at which these are least.
  std::size_t worst_for(CriticalWind CriticalWinds::* failure) const;
  std::size_t worst() const;
};

struct RiskMap {
  std::vector<double> headings_deg;
  Storm storm;  // at the first of those
  bool has_contact = false;
  WindClimate climate;
  std::vector<TreeRisk> trees;
  std::shared_ptr<const Terrain> terrain;  // null for level ground
};

// An experiment made ready to assess, with every input checked.
class RiskStudy {
 public:
  // Throws an InputError.
  explicit RiskStudy(Experiment experiment);

  // At the first heading.
  const Scene& scene() const { return scene_; }
  std::span<const double> headings_deg() const { return headings_deg_; }
  std::size_t headings() const { return headings_deg_.size(); }

  // Runs the wind from each heading. `progress` is told the part that is done. Of several ranks, only the
  // first gets the winds.
  RiskMap assess(Backend backend, const std::function<void(double)>& progress, const Ranks& ranks) const;

 private:
  Scene facing(double heading_deg) const;

  Scene planted_, scene_;
  std::vector<double> headings_deg_;
  WindClimate climate_;
};

}  // namespace bough
