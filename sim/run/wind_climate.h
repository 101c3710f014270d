#pragma once

// How often a site has a strong wind, and so the chance that one of a year's brings a tree down.

#include <span>

#include "sim/config/experiment.h"
#include "sim/dynamics/storm.h"
#include "sim/import/wind/measured_wind.h"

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
WindClimate climate_of(const MeasuredWind& record, std::span<const double> headings_deg, double averaging,
                       std::vector<std::string>& warnings);

// Of a tree that has these winds, one for each heading, in storms that last `duration` (s).
double annual_chance(const WindClimate& climate, std::span<const CriticalWinds> winds, double duration);

}  // namespace bough
