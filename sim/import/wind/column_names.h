#pragma once

// What the name of a logger's column says that it holds.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sim/import/wind/wind_units.h"

namespace bough {

enum class Quantity : std::uint8_t { other, time, date, u, v, w, speed, direction, height };

struct ColumnName {
  Quantity quantity = Quantity::other;
  std::string unit;          // from brackets, or from a part of the name as in "WS_kph"
  std::string sensor;        // the rest of the name, such as "10m", which the columns of one anemometer share
  int doubt = 0;             // the least doubtful of several columns is taken
  bool is_a_letter = false;  // named by a U, V or T alone, which may be a voltage or a temperature
  std::optional<double> height;  // m
  std::string_view usual_unit;   // of its format, where the file names none
};

// Takes "Ux", "u_2 [m/s]", "WS_ms_Avg", "WindDir" and the like. A gust, a deviation or a flag is `other`.
ColumnName understand_column(std::string_view name);

// The unit in a text's brackets, known or not. Those that only say more of the name, as in "Speed (10 m)" and
// "Speed (max)", are none.
std::string bracketed_unit(std::string_view text);

// Whether a direction's name, such as "direction to", says that it is not where the wind comes from.
bool points_downwind(std::string_view name);

Dimension dimension_of(Quantity quantity);

}  // namespace bough
