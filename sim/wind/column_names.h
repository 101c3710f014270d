#pragma once

// What the name and the unit of a logger's column say that it holds.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sim/wind/record_options.h"

namespace bough {

enum class Quantity : std::uint8_t { other, time, date, u, v, w, speed, direction };

struct ColumnName {
  Quantity quantity = Quantity::other;
  std::string unit;          // from brackets, or from a part of the name as in "WS_kph"
  std::string sensor;        // the rest of the name, such as "10m", which the columns of one anemometer share
  int doubt = 0;             // the least doubtful of several columns is taken
  bool is_a_letter = false;  // named by a U, V or T alone, which may be a voltage or a temperature
};

// A name's words in lower case, run together: "Day of Year (UTC)" gives "dayofyear".
std::string bare_name(std::string_view name);

// Takes "Ux", "u_2 [m/s]", "WS_ms_Avg", "WindDir" and the like. A gust, a deviation or a flag is `other`.
ColumnName understand_column(std::string_view name);

// Whether a direction's name, such as "direction to", says that it is not where the wind comes from.
bool points_downwind(std::string_view name);

// The size of a unit in m/s, radians and seconds, however it is spelt; empty if it is not known.
std::optional<double> speed_unit_size(std::string_view unit);
std::optional<double> angle_unit_size(std::string_view unit);
std::optional<double> time_unit_size(std::string_view unit);

// The first unit of speed that a title names; empty if it names none.
std::string speed_unit_within(std::string_view title);

// Empty for `automatic`.
std::string_view symbol_of(SpeedUnit unit);
std::string_view symbol_of(AngleUnit unit);
std::string_view symbol_of(TimeUnit unit);

// Radians clockwise from north, of a point of the compass such as "SSW".
std::optional<double> compass_bearing(std::string_view point);

}  // namespace bough
