#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace bough {

enum class SpeedUnit : std::uint8_t { automatic, m_per_s, km_per_h, knots, mph, cm_per_s, ft_per_s };
enum class AngleUnit : std::uint8_t { automatic, degrees, radians };
enum class TimeUnit : std::uint8_t { automatic, seconds, milliseconds, minutes, hours, days };
enum class DateOrder : std::uint8_t { automatic, day_first, month_first };

// What the user says of a wind record, over anything that its file says.
struct WindOptions {
  // Each is a column's name, or its number from 1. An empty one is found by its name.
  std::string time_column, u_column, v_column, w_column, speed_column, direction_column;
  SpeedUnit speed_units = SpeedUnit::automatic;
  AngleUnit direction_units = AngleUnit::automatic;
  TimeUnit time_units = TimeUnit::automatic;
  DateOrder date_order = DateOrder::automatic;
  std::optional<double> sample_rate;  // Hz, in place of a time column
  std::optional<double> height;       // m; of several anemometers, the nearest is read
};

}  // namespace bough
