#pragma once

// What the name of a logger's column says that it holds.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/text.h"
#include "sim/import/wind/wind_options.h"

namespace bough {

// The units of a wind record, however they are spelt.

enum class Dimension : std::uint8_t { speed, angle, time, length, any };  // the last is left as it is written

// In m/s, radians, seconds or metres; empty if it is not known. A speed or an angle may have a factor, as in
// "0.1 m/s" and "tens of degrees".
std::optional<double> unit_size(Dimension dimension, std::string_view unit);

// Whether an anemometer may stand so many metres up.
inline bool is_a_height(double metres) { return metres >= 0.01 && metres <= 1000; }

// Takes the first unit out of a name's words, and gives it; empty if there is none.
std::string take_unit(Words& words, Dimension dimension);
// The same for one that is not known, such as "bft" or "furlongs per day".
std::string take_unknown_unit(Words& words);
// The same for a height, such as "10 m" or "33 ft", in m.
std::optional<double> take_height(Words& words);

// As "x10" and "scaled by 10" are, which do not say whether to multiply or to divide.
bool has_a_multiplier(std::string_view text);

// Empty for `automatic`.
std::string_view symbol_of(SpeedUnit unit);
std::string_view symbol_of(AngleUnit unit);
std::string_view symbol_of(TimeUnit unit);

// Radians clockwise from north, of a point of the compass such as "SSW".
std::optional<double> compass_bearing(std::string_view point);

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
