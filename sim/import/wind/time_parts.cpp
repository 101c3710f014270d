#include "sim/import/wind/time_parts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/table_number.h"

namespace bough {
namespace {

bool is_named(std::string_view name, std::initializer_list<std::string_view> spellings) {
  return std::ranges::count(spellings, bare_name(name)) > 0;
}

std::optional<int> count_in(std::string_view cell) {
  const double number = parse_number(cell).value_or(-1);
  return number >= 0 && number < 1e4 && number == std::floor(number) ? std::optional(static_cast<int>(number))
                                                                     : std::nullopt;
}

// A table of floats writes 3 as "3.0".
std::string plain(std::string_view cell) {
  const std::optional<int> count = count_in(cell);
  return count ? fmt::format("{:02}", *count) : std::string(cell);
}

}  // namespace

std::string TimeParts::date_in(std::span<const std::string> cells) const {
  constexpr int some_leap_year = 2000;
  if (year < 0 && month < 0) return cells[day];
  const std::optional<int> written = year < 0 ? some_leap_year : count_in(cells[year]);
  if (!written) return cells[year] + '?';
  const int full = *written >= 100 ? *written : *written + (*written < 70 ? 2000 : 1900);
  if (month >= 0) return fmt::format("{}-{}-{}", full, plain(cells[month]), plain(cells[day]));
  return fmt::format("{}-{}", full, plain(cells[day]));
}

std::string TimeParts::clock_in(std::span<const std::string> cells) const {
  return fmt::format("{}:{}:{}", plain(cells[hour]), plain(cells[minute]),
                     second < 0 ? "00" : plain(cells[second]));
}

bool names_the_hour(std::string_view name) {
  return is_named(name, {"hour", "hours", "hr", "hh", "hourminute"});
}

TimeParts find_time_parts(const WindHeader& header) {
  TimeParts parts;
  bool day_may_be_a_direction = false;
  for (int place = 0; place < std::ssize(header.columns); ++place) {
    const std::string& name = header.columns[place].name;
    // Elsewhere, "mm" is the month and "min" a minimum.
    const bool follows_the_hour = parts.hour >= 0 && parts.hour == place - 1;
    const auto take = [&](int& part, bool is_it) {
      if (part < 0 && is_it) part = place;
    };
    take(parts.year, is_named(name, {"year", "yr", "yy", "yyyy"}));
    take(parts.month, is_named(name, {"month", "mon", "mo"}) || (!follows_the_hour && name == "MM") ||
                          (name == "mm" && parts.year >= 0 && parts.year == place - 1));
    take(parts.day, is_named(name, {"day", "dy", "dd", "doy", "dayofyear", "jday", "julianday"}));
    take(parts.hour, names_the_hour(name));
    take(parts.minute, is_named(name, {"minute", "minutes", "mn", "mi"}) ||
                           (follows_the_hour && is_named(name, {"mm", "min"})) ||
                           (name == "mm" && parts.month != place));
    take(parts.second, is_named(name, {"second", "seconds", "sec", "secs", "ss"}));
    if (parts.day == place) day_may_be_a_direction = is_named(name, {"dd"});
  }
  if (parts.month < 0 && day_may_be_a_direction) parts.day = -1;
  return parts;
}

}  // namespace bough
