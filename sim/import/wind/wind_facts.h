#pragma once

#include "sim/import/wind/measured_wind.h"

namespace bough {

// Of the samples of a record, each counted once. Speeds are in m/s, and times in s from its start.
struct WindFacts {
  double mean_speed = 0;  // the length of the mean horizontal velocity
  double heading = 0;     // rad from the file's x axis toward its y, of that velocity
  double mean_vertical = 0;
  double mean_scalar_speed = 0;          // the mean of the horizontal speed, as a cup anemometer gives it
  Vec3 deviations;                       // along the mean wind, across it and upward
  double reversed_share = 0;             // of the samples, which blow against the mean wind
  double peak_speed = 0, peak_time = 0;  // the fastest horizontal sample
  // The fastest mean of the horizontal speed over gust_seconds; empty if the record cannot show one.
  std::optional<double> gust_speed, gust_time;

  // Empty in a calm.
  std::optional<double> intensity() const;
  // The compass bearing (degrees) that the mean wind comes from, with x east and y north.
  double bearing_deg() const;
};

inline constexpr double gust_seconds = 3;  // as weather services define a gust

double rate_of(const MeasuredWind& measured);  // Hz

// The samples from the last at or before `start` to the first at or after `end` (s).
struct SampleRange {
  std::size_t first = 0, count = 0;
};
SampleRange samples_between(const MeasuredWind& measured, double start, double end);

WindFacts facts_of(const MeasuredWind& measured);
// Of a stretch (s). One that holds few samples of a slow record is sampled afresh, on the straight lines
// between them.
WindFacts facts_between(const MeasuredWind& measured, double start, double end);

// The reader's warnings, and what else its owner should know before simulating the record.
std::vector<std::string> warnings_about(const MeasuredWind& measured, const WindFacts& facts);

// The longest gap that overlaps a stretch (s), if it is long enough to hide a gust.
std::optional<MeasuredWind::Gap> long_gap_between(const MeasuredWind& measured, double start, double end);

}  // namespace bough
