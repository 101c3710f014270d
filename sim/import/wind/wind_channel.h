#pragma once

#include "core/table_number.h"
#include "sim/import/wind/wind_notes.h"

namespace bough {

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

}  // namespace bough
