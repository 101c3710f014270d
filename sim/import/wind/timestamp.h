#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "sim/import/wind/wind_header.h"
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

// A date or a time that is spread over several columns, as in "YY MM DD hh mm".

// Places among the header's columns; -1 where there is none.
struct TimeParts {
  int year = -1, month = -1, day = -1;  // with no month, the day is of the year
  int hour = -1, minute = -1, second = -1;

  // From a row's cells, as a column of dates or of times would hold them. Faulty cells stay faulty.
  std::string date_in(std::span<const std::string> cells) const;
  std::string clock_in(std::span<const std::string> cells) const;
};

TimeParts find_time_parts(const WindHeader& header);

bool names_the_hour(std::string_view name);

}  // namespace bough
