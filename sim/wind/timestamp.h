#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "sim/wind/record_options.h"

namespace bough {

// A date as it was written, since one alone may not say whether its day or its month comes first.
struct WrittenDate {
  int year = 0, first = 0, second = 0;
  DateOrder order = DateOrder::automatic;  // automatic if the spelling leaves it open

  static WrittenDate of_day(int since_1970);
  // Since 1970, with `otherwise` for an open order. Empty if there is no such day.
  std::optional<int> day(DateOrder otherwise) const;
  bool operator==(const WrittenDate&) const = default;
};

// A date, a time of day, or both.
struct Timestamp {
  std::optional<WrittenDate> date;
  double seconds = 0;     // from midnight, less any zone's offset
  double period = 86400;  // s after which the clock starts again: an hour for minutes and seconds alone
};

// Takes ISO 8601 with or without its separators, "7/6/2012 1:45:00 PM", "07.06.12 13:45:00,05",
// "7 Jun 2012", "13:45" and a spreadsheet's "45:00.1".
std::optional<Timestamp> parse_timestamp(std::string_view text);

}  // namespace bough
