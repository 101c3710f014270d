#pragma once

// The units of a wind record, however they are spelt.

#include <cstdint>
#include <optional>

#include "core/words.h"
#include "sim/import/wind/wind_options.h"

namespace bough {

enum class Dimension : std::uint8_t { speed, angle, time, length };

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

}  // namespace bough
