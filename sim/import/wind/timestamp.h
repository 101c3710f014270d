#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sim/import/wind/wind_options.h"

namespace bough {

// Days since 1970, either way round, since a date alone may not say whether its day or its month comes first.
struct WrittenDate {
  std::optional<int> day_first, month_first;

  std::optional<int> day(DateOrder order) const {
    return order == DateOrder::day_first ? day_first : month_first;
  }
  bool operator==(const WrittenDate&) const = default;
};

// A date, a time of day, or both.
struct Timestamp {
  std::optional<WrittenDate> date;
  double seconds = 0;     // from midnight, less any zone's offset
  double period = 86400;  // s after which the clock starts again: an hour for minutes and seconds alone
};

// Takes ISO 8601 with or without its separators, "2012060713", "7/6/2012 1:45:00 PM", "07.06.12 13:45:00,05",
// "7 Jun 2012", "24:00" and a spreadsheet's "45:00.1". It remembers the last date, which most rows repeat.
class TimestampParser {
 public:
  std::optional<Timestamp> operator()(std::string_view cell);

 private:
  std::string text_, date_text_;
  WrittenDate date_;
};

inline std::optional<Timestamp> parse_timestamp(std::string_view cell) { return TimestampParser()(cell); }

}  // namespace bough
