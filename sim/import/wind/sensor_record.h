#pragma once

// What instruments on a tree measured. It is read as a wind record is, and may hold one.

#include <span>

#include "sim/import/wind/measured_wind.h"

namespace bough {

struct Sensor {
  std::string column;
  std::string_view kind;         // strain, displacement, tilt, acceleration or force
  std::optional<int> axis;       // 0 for x and 1 for y
  std::optional<double> height;  // m
  std::string unit;              // as it is written
  std::optional<double> scale;   // from that to SI or radians, if it is known
  std::vector<double> values;    // for each of the record's times; NaN where there is none
};

struct SensorRecord {
  MeasuredWind table;  // its velocities mean nothing unless it has wind
  bool has_wind = false;
  bool has_clock = true;  // if not, its times only count its rows
  std::vector<Sensor> sensors;
};

// Each of `descriptions` is "COLUMN=what it holds", for a name or a number that does not say. Every fault is
// an InputError that names the file, place and cause.
SensorRecord read_sensor_record(const std::filesystem::path& file, WindOptions options,
                                std::span<const std::string> descriptions);

}  // namespace bough
