#pragma once

#include "sim/import/wind/wind_rows.h"

namespace bough {

// s in one of a time column's numbers. Readings of a clock, such as 930 for 9:30, are first made seconds.
double unit_of_times(std::vector<double>& numbers, const WindRows& rows, const WindHeader::Column& column,
                     const WindOptions& options, MeasuredWind& measured);

}  // namespace bough
