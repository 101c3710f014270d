#pragma once

// The steps from a wind record's text to its samples. Each reports in the record what it mends or assumes.

#include <string_view>
#include <vector>

#include "core/table.h"
#include "sim/import/wind/timestamp.h"
#include "sim/import/wind/wind_header.h"

namespace bough {

// It refuses an empty or a binary file, and one past the limits.
std::string text_of_record(const MeasuredWind& measured);

// Places among the header's columns; -1 where there is none.
struct WindColumns {
  int time = -1, date = -1, u = -1, v = -1, w = -1, speed = -1, direction = -1, height = -1;
  TimeParts parts;           // those that stand in for the time or the date, which is then the first of them
  std::vector<int> labels;   // that say which anemometer a row is from
  std::vector<int> sensors;  // on a tree. With these there may be no wind
};

// Those that the options name, and the likeliest for the rest. Warns in the record of what is passed over.
WindColumns choose_columns(const WindHeader& header, const WindOptions& options, MeasuredWind& measured,
                           std::vector<int> sensors = {});

// One column of speeds, components, directions or heights, as it is read.
class Channel {
 public:
  // The unit is the first there is of: `given` by a key, the column's own, that of a column of units, that in
  // the notes, its format's, and that of the channel `beside` it. With none it is SI, or degrees.
  Channel(int place, Dimension dimension, std::string_view given, const WindHeader& header,
          const WindNotes& notes, const MeasuredWind& measured, const Channel* beside = nullptr);

  int place() const { return place_; }
  bool unit_is_assumed() const { return unit_is_assumed_; }
  // Such as: knots, as line 2 says. Empty unless a note gave it.
  const std::string& noted_unit() const { return noted_unit_; }
  // In m/s, radians or m; NaN where a value is missing.
  const std::vector<double>& values() const { return values_; }
  const DecimalMarks& marks() const { return marks_; }

  void reserve(std::size_t rows) { values_.reserve(rows); }
  void read(const Cells& row, int line);
  // After the last row. It refuses a number whose mark may separate thousands, by what `all` the columns
  // prove and may add to that, and takes out the codes for a missing value.
  void finish(DecimalMarks& all);

 private:
  struct Doubt {
    std::string first_cell;
    Tally cells;
  };

  const std::string& name() const { return header_->columns[place_].name; }
  void take_unit(std::string_view unit, int line);
  double value_of(std::string_view cell, int line) const;
  void note_marks(std::string_view cell, int line);
  void take_out_codes();

  const WindHeader* header_;
  const MeasuredWind* measured_;
  Dimension dimension_;
  int place_, units_place_ = -1;
  std::string unit_text_, noted_unit_;
  double unit_ = 1;
  bool unit_is_assumed_ = false;
  std::vector<double> values_;
  std::vector<std::size_t> suspects_;  // rows whose number is a code in some files
  DecimalMarks marks_;
  Doubt commas_, points_;  // in cells such as "1,168"
};

// The rows of data, in the file's order.
struct WindRows {
  std::vector<int> lines;
  TextColumn time_cells, date_cells;  // empty if there is no such column
  std::vector<Vec3> velocities;       // m/s; NaN where a value is missing
  std::vector<std::vector<double>>
      readings;        // of each sensor, likewise. With no wind, the first stands for that
  DecimalMarks marks;  // that the wind and the times prove
};

// Also sets the record's height, if the file gives one.
WindRows read_rows(const WindNotes& notes, const WindHeader& header, const WindColumns& columns,
                   const WindOptions& options, MeasuredWind& measured);

// Each row's time, in s from any moment.
std::vector<double> read_times(const WindRows& rows, const WindHeader& header, const WindColumns& columns,
                               const WindOptions& options, MeasuredWind& measured);

// Fills the record's samples, interval and gaps from the rows that can be used, in order of time. Returns
// those rows.
std::vector<int> put_in_order(const WindRows& rows, std::vector<double> times, MeasuredWind& measured);

// The middle one of the rises from each time to the next; zero if none rises.
double usual_rise(const std::vector<double>& times);

}  // namespace bough
