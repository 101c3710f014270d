#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "core/text.h"
#include "sim/import/wind/wind_rows.h"

namespace bough {
namespace {

constexpr double no_value = std::numeric_limits<double>::quiet_NaN();
constexpr double fastest_wind = 120;  // m/s; the fastest gust ever measured was 113

// What loggers and weather services write for no value, of either sign.
bool may_be_a_code(double number) {
  constexpr auto codes =
      std::to_array<double>({9, 9.9, 9.99, 99, 99.9, 99.99, 888, 999, 999.9, 1000, 6999, 7999, 9999});
  return number == -1 || (std::abs(number) >= 9 && std::ranges::count(codes, std::abs(number)) > 0);
}

// "Speed_Units" beside "Speed", or plain "Units" for a speed.
int units_column_of(const WindHeader& header, int place, Dimension dimension) {
  const std::string own = bare_name(header.columns[place].name);
  int plain = -1;
  for (int n = 0; n < std::ssize(header.columns); ++n) {
    const std::string& name = header.columns[n].name;
    Words words = words_of(name.substr(0, name.find_first_of("([")));
    if (!take_out(words, "unit units")) continue;
    const std::string subject = fmt::to_string(fmt::join(words, ""));
    if (subject == own) return n;
    const bool is_alike = subject.empty()
                              ? dimension == Dimension::speed && !is_number(header.columns[n].first_cell)
                              : understand_column(fmt::to_string(fmt::join(words, " "))).quantity ==
                                    header.columns[place].meaning.quantity;
    if (is_alike && plain < 0 && header.columns[place].meaning.unit.empty()) plain = n;
  }
  return plain;
}

std::string_view mend_for(Dimension dimension) {
  if (dimension == Dimension::length) return "wind.reference_height, in m";
  return dimension == Dimension::angle ? "wind.direction_units to degrees or radians"
                                       : "wind.speed_units to m/s, km/h, knots, mph, cm/s or ft/s, or "
                                         "convert the column to one of them";
}

}  // namespace

Channel::Channel(int place, Dimension dimension, std::string_view given, const WindHeader& header,
                 const WindNotes& notes, const MeasuredWind& measured, const Channel* beside)
    : header_(&header), measured_(&measured), dimension_(dimension), place_(place) {
  if (dimension == Dimension::any) return;
  const std::string_view own = given.empty() ? header.columns[place].meaning.unit : given;
  if (given.empty()) units_place_ = units_column_of(header, place, dimension);
  if (!own.empty()) take_unit(own, header.line);
  if (!own.empty() || units_place_ >= 0) return;
  if (beside != nullptr) {
    unit_ = beside->unit_;
    units_place_ = beside->units_place_;
    return;
  }
  const std::vector<WindNotes::Statement> stated =
      dimension == Dimension::length ? std::vector<WindNotes::Statement>() : notes.units_of(place, dimension);
  if (stated.size() > 1) {
    measured.refuse(fmt::format("column {} has no unit, and line {} names {} but line {} names {}. Set {}",
                                in_quotes(name()), stated[0].line, in_quotes(stated[0].unit), stated[1].line,
                                in_quotes(stated[1].unit), mend_for(dimension)));
  }
  const std::string_view usual = header.columns[place].meaning.usual_unit;
  unit_is_assumed_ = stated.empty() && usual.empty();
  if (unit_is_assumed_) {
    unit_ = dimension == Dimension::angle ? radians(1) : 1;
  } else if (stated.empty()) {
    take_unit(usual, header.line);
  } else {
    take_unit(stated[0].unit, stated[0].line);
    noted_unit_ = fmt::format("{}, as line {} says", in_quotes(stated[0].unit), stated[0].line);
  }
}

void Channel::take_unit(std::string_view unit, int line) {
  const std::optional<double> size = unit_size(dimension_, unit);
  if (!size) {
    measured_->refuse_line(line, fmt::format("the unit of column {}, {}, is not known. Set {}",
                                             in_quotes(name()), in_quotes(unit), mend_for(dimension_)));
  }
  unit_ = *size;
  unit_text_ = unit;
}

void Channel::read(const Cells& row, int line) {
  const std::string& cell = row[place_];
  const std::optional<double> number = parse_number(cell);
  if (number && units_place_ >= 0 && (row[units_place_] != unit_text_ || unit_text_.empty())) {
    const bool may_go_without = says_missing(row[units_place_]) &&
                                (!unit_text_.empty() || may_be_a_code(*number) || std::isnan(*number));
    if (!may_go_without) take_unit(row[units_place_], line);
  }
  if (number && may_be_a_code(*number)) suspects_.push_back(values_.size());
  values_.push_back(number ? *number * unit_ : value_of(cell, line));
  note_marks(cell, line);
}

double Channel::value_of(std::string_view cell, int line) const {
  if (says_missing(cell) || dimension_ == Dimension::length) return no_value;
  const bool is_direction = dimension_ == Dimension::angle;
  const std::string word = lower_case(cell);
  if (word == "calm") return is_direction ? no_value : 0;
  if (is_direction && is_among(word, "vrb var variable")) return no_value;
  if (const std::optional<double> bearing = compass_bearing(word); bearing && is_direction) return *bearing;
  measured_->refuse_line(
      line, fmt::format("in column {}, {} is not a number; write it like -1.25, or NAN if it is missing",
                        in_quotes(name()), in_quotes(cell)));
}

void Channel::note_marks(std::string_view cell, int line) {
  const bool has_comma = cell.find(',') != std::string_view::npos;
  // Only commas are counted, so a plain record has nothing more to show.
  if (!has_comma && marks_.point && points_.cells.count > 0) return;
  if (!DecimalMarks{true, true}.leave_in_doubt(cell)) return marks_.note(cell);
  Doubt& doubt = has_comma ? commas_ : points_;
  if (doubt.cells.count == 0) doubt.first_cell = cell;
  doubt.cells.add(line);
}

// A column that proves no mark of its own follows the others. With no proof at all, commas are decimal if
// most cells have one and no wind could be a thousand.
void Channel::finish(DecimalMarks& all) {
  DecimalMarks marks = marks_.point || marks_.comma ? marks_ : all;
  const bool cannot_be_thousands =
      dimension_ == Dimension::speed ? 1000 * unit_ > fastest_wind : dimension_ != Dimension::any;
  if (!marks.point && cannot_be_thousands && commas_.cells.count > std::ssize(values_) / 2)
    marks.comma = all.comma = true;
  for (const auto& [cell, cells] : {commas_, points_}) {
    if (marks.leave_in_doubt(cell))
      measured_->refuse_line(cells.first_place,
                             fmt::format("in column {}, {}", in_quotes(name()), ambiguous_mark(cell)));
  }
  take_out_codes();
}

// -99 is a bearing where others are negative too, and 99 km/h a wind where others come near it. So a number
// that may be a code is one if it lies far outside the rest of its column.
void Channel::take_out_codes() {
  const bool is_direction = dimension_ == Dimension::angle;
  const double most = is_direction                     ? radians(540)
                      : dimension_ == Dimension::speed ? fastest_wind
                      : dimension_ == Dimension::any   ? 1e30
                                                       : 1000;
  for (double& value : values_) {
    if (!(std::abs(value) <= most) || (is_direction && value < radians(-360))) value = no_value;
  }
  std::vector<double> held;
  held.reserve(suspects_.size());
  for (const std::size_t row : suspects_) held.push_back(std::exchange(values_[row], no_value));
  double least = no_value;
  double greatest = no_value;
  for (const double value : values_) {
    least = std::fmin(least, value);
    greatest = std::fmax(greatest, value);
  }
  const double low = std::fmin(least, 0);
  const double high = std::fmax(greatest, 0);
  constexpr double storm = 25;      // m/s, which a short or calm record may well reach in one sample
  constexpr double hurricane = 95;  // m/s
  const double reach = clamp(2 * max(high, -low), storm, hurricane);
  for (std::size_t n = 0; n < held.size(); ++n) {
    // A sensor's offset may be far larger than its range.
    const bool is_code = is_direction ? held[n] < 0 && low == 0
                         : dimension_ == Dimension::any
                             ? held[n] < 2 * least - greatest || held[n] > 2 * greatest - least
                             : dimension_ == Dimension::speed && std::abs(held[n]) > reach;
    if (!is_code) values_[suspects_[n]] = held[n];
  }
}

}  // namespace bough
