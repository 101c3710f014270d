#pragma once

// A recording's /failures.

#include "sim/config/experiment.h"
#include "sim/dynamics/failures.h"
#include "sim/record/layout.h"
#include "sim/record/series.h"

namespace bough {

class FailureRecorder {
 public:
  FailureRecorder(hdf5::File& file, const DamageSection& damage);

  // Adds what is new in the log.
  void capture(const FailureLog& log);
  std::array<TimeSeries*, 2> series() { return {&failures_, &waypoints_}; }

 private:
  TimeSeries failures_, waypoints_;
  TimeSeries::Dataset &time_, &tree_, &copy_, &segment_, &kind_, &twisted_, &position_, &height_, &mass_;
  TimeSeries::Dataset &fall_time_, &fall_failure_, &fall_position_, &fall_rotation_;
};

enum class WithFalls : std::uint8_t { no, yes };

// Empty if nothing could fail in the run. `stands` are all of the recording's.
FailureLog read_failures(const hdf5::File& file, std::span<const StandGroup> stands, WithFalls with_falls);

}  // namespace bough
