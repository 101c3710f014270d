#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "core/vec3.h"
#include "sim/import/repair.h"
#include "sim/import/wind/wind_options.h"

namespace bough {

inline constexpr std::size_t most_wind_bytes = std::size_t{1} << 30U;
inline constexpr int most_wind_rows = 10'000'000;
inline constexpr std::string_view campbell_format = "Campbell TOA5";

// The wind that an anemometer measured, with every unusable row taken out.
struct MeasuredWind {
  enum class Kind : std::uint8_t { components, speed_and_direction, speed };

  // A stretch with no samples, in s from the first.
  struct Gap {
    double start = 0, length = 0;
  };

  std::filesystem::path file;
  std::string_view format;
  Kind kind = Kind::components;
  std::vector<std::string> columns;  // those read, as the file names them
  int rows = 0;                      // of data in the file, used or not
  std::string first_time;            // as the file spells it; empty with no time column
  std::optional<double> height;      // m, of the anemometer, if the file gives it
  double interval = 0;               // s, the usual one between samples

  std::vector<double> times;     // s from the first, rising; at least two
  std::vector<Vec3> velocities;  // m/s in the file's axes; from a direction, x is east and y north
  std::vector<Gap> gaps;

  std::vector<Repair> repairs;
  std::vector<std::string> assumptions;  // what the file leaves unsaid, and was taken to mean
  std::vector<std::string> warnings;

  double duration() const { return times.back(); }
  // Throws an InputError that names the file.
  [[noreturn]] void refuse(std::string_view cause) const;
  [[noreturn]] void refuse_line(int line, std::string_view cause) const;
};

// By the content of its first lines. It never throws.
bool looks_like_measured_wind(const std::filesystem::path& file, const WindOptions& options = {});

// For a table of times that is no wind record, what it lacks. It never throws.
std::optional<std::string> lack_as_measured_wind(const std::filesystem::path& file);

// Of a known format, or a plain table. Every fault is an InputError that names the file, place and cause.
MeasuredWind read_measured_wind(const std::filesystem::path& file, const WindOptions& options = {});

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
