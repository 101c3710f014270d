#pragma once

// The winds that would bring down each tree of an experiment. docs/risk.md has the method.

#include "sim/run/wind_climate.h"
#include "sim/scene/scene.h"

namespace bough {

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
};

// An experiment made ready to assess, with every input checked.
class RiskStudy {
 public:
  // Throws an InputError.
  explicit RiskStudy(Experiment experiment);

  // At the first heading.
  const Scene& scene() const { return scene_; }
  std::size_t headings() const { return headings_deg_.size(); }

  // Runs the wind from each heading. `progress` is told the part that is done.
  RiskMap assess(Backend backend, const std::function<void(double)>& progress) const;

 private:
  Scene facing(double heading_deg) const;

  Scene planted_, scene_;
  std::vector<double> headings_deg_;
  WindClimate climate_;
};

}  // namespace bough
