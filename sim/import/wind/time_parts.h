#pragma once

// A date or a time that is spread over several columns, as in "YY MM DD hh mm".

#include <span>
#include <string>
#include <string_view>

#include "sim/import/wind/wind_header.h"

namespace bough {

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
