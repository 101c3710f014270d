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

}  // namespace bough
