#pragma once

// The steps from a wind record's text to its samples. Each reports in the record what it mends or assumes.

#include <string_view>
#include <vector>

#include "core/table_number.h"
#include "sim/import/wind/wind_columns.h"
#include "sim/import/wind/wind_notes.h"

namespace bough {

// The rows of data, in the file's order.
struct WindRows {
  std::vector<int> lines;
  TextColumn time_cells, date_cells;  // empty if there is no such column
  std::vector<Vec3> velocities;       // m/s; NaN where a value is missing
  DecimalMarks marks;                 // that the wind and the times prove
};

// Also sets the record's height, if the file gives one.
WindRows read_rows(const WindNotes& notes, const WindHeader& header, const WindColumns& columns,
                   const WindOptions& options, MeasuredWind& measured);

// Each row's time, in s from any moment.
std::vector<double> read_times(const WindRows& rows, const WindHeader& header, const WindColumns& columns,
                               const WindOptions& options, MeasuredWind& measured);

// Fills the record's samples, interval and gaps from the rows that can be used, in order of time.
void put_in_order(const WindRows& rows, std::vector<double> times, MeasuredWind& measured);

// The middle one of the rises from each time to the next; zero if none rises.
double usual_rise(const std::vector<double>& times);

}  // namespace bough
