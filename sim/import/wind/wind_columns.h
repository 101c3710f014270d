#pragma once

#include "sim/import/wind/timestamp.h"
#include "sim/import/wind/wind_header.h"

namespace bough {

// Places among the header's columns; -1 where there is none.
struct WindColumns {
  int time = -1, date = -1, u = -1, v = -1, w = -1, speed = -1, direction = -1, height = -1;
  TimeParts parts;          // those that stand in for the time or the date, which is then the first of them
  std::vector<int> labels;  // that say which anemometer a row is from
};

// Those that the options name, and the likeliest for the rest. Warns in the record of what is passed over.
WindColumns choose_columns(const WindHeader& header, const WindOptions& options, MeasuredWind& measured);

}  // namespace bough
