#pragma once

#include "sim/dynamics/storm.h"

namespace bough {

// Davenport's gust factor, on the wind rather than the load: the steady wind that bends the stem as the
// storm's worst moment does, over the storm's mean. The storm's own modes give the spectrum of the gusts over
// the crown, and the tree answers them as its sway does.
class GustFactor {
 public:
  struct Peak {
    double expected = 1, deviation = 0;
  };

  // The gusts over one copy's crown stand for those over others of its size.
  GustFactor(const Tree& tree, const Placement& copy, const Storm& storm, const std::vector<double>& felt);

  // What sets one copy apart. Speeds are over the storm's.
  struct Crown {
    double open_speed, felt_speed, convection;
    double quickness;       // of its sway, over the model's
    double correction = 1;  // on the factor, for what a run has shown of the gusts in a forest
  };
  Crown crown_of(const Placement& copy, const std::vector<double>& site,
                 const std::vector<double>& felt) const;

  // m/s: the mean of the storm whose worst moment is as a steady wind of `gust`.
  double mean_for(const Crown& crown, double gust) const;

  // In a storm of this mean speed (m/s).
  Peak at(const Crown& crown, double speed) const;

 private:
  struct Wave {
    float wavenumber;  // rad/m, along the wind
    float energy;      // its part of the variance of the crown's wind, over the storm's speed squared
  };

  // A few segments, each of which stands for an equal part of a gale's moment about the base.
  std::vector<int> bearing_the_moment(const Placement& copy, const std::vector<double>& felt) const;

  const Tree& tree_;
  const Storm& storm_;
  std::vector<int> segments_;
  double height_;  // m
  std::vector<Wave> waves_;
  double variance_across_ = 0;
};

}  // namespace bough
