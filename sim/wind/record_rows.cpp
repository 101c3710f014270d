#include "sim/wind/record_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <utility>

#include "core/table_number.h"
#include "core/table_rows.h"
#include "core/text.h"

namespace bough {
namespace {

using Cells = std::vector<std::string_view>;

constexpr double missing = std::numeric_limits<double>::quiet_NaN();
constexpr double fastest_wind = 120;  // m/s; the fastest gust ever measured was 113

// A column of speeds, components or directions.
struct Channel {
  int place = -1;
  double unit = 1;  // m/s or rad
  bool is_direction = false, unit_is_assumed = false;
  std::vector<double> values;
  DecimalMarks marks;
  struct Doubt {
    std::string_view first_cell;
    Tally cells;
  };
  Doubt commas, points;  // in cells such as "1,168"

  void note_marks(std::string_view cell, int line) {
    const bool has_comma = cell.find(',') != std::string_view::npos;
    // Only commas are counted, so a plain record has nothing more to show.
    if (!has_comma && marks.point && points.cells.count > 0) return;
    if (!DecimalMarks{true, true}.leave_in_doubt(cell)) return marks.note(cell);
    Doubt& doubt = has_comma ? commas : points;
    if (doubt.cells.count == 0) doubt.first_cell = cell;
    doubt.cells.add(line);
  }
};

// The numbers that loggers write for "no value". 99.9 is one only where no wind could be that fast.
bool is_sentinel(double value, const Channel& channel) {
  if (channel.is_direction) return value < -360 || value > 540 || value == -99.9 || value == -99.99;
  const double size = std::abs(value);
  const bool nines = size == 99 || size == 99.9 || size == 99.99;
  return size * channel.unit > fastest_wind || value == -999 || size == 999.9 || size == 9999 ||
         (nines && channel.unit == 1) || (nines && value < -99);
}

std::size_t decimals_of(std::string_view cell) {
  const std::size_t mark = cell.find_last_of(".,");
  return mark == std::string_view::npos ? 0 : cell.size() - mark - 1;
}

class RowReader {
 public:
  RowReader(const RecordHeader& header, const RecordColumns& columns, const RecordOptions& options,
            WindRecord& record)
      : header_(header), columns_(columns), record_(record), names_(header.names()) {
    const bool components = record.kind == WindRecord::Kind::components;
    channels_[0] = speeds_at(components ? columns.u : columns.speed, options);
    channels_[1] = components ? speeds_at(columns.v, options) : directions_at(columns.direction, options);
    channels_[2] = speeds_at(columns.w, options);
    is_downwind_ = channels_[1].is_direction && points_downwind(name(columns.direction));
  }

  RecordRows read(std::string_view text) {
    RowScanner scanner(text, header_.separator);
    Cells header_lines;
    for (; !scanner.done() && scanner.line() < header_.first_data_line; scanner.skip_line())
      header_lines.push_back(scanner.peek_line());
    doubt_assumed_unit(header_lines);
    Cells cells;
    while (!scanner.done()) {
      const int line = scanner.line();
      const std::string_view whole = scanner.peek_line();
      const bool blank = holds_no_data(whole) && whole != "\"";
      if (blank || whole.starts_with("\"TOA5\"") || std::ranges::count(header_lines, whole) > 0) {
        if (!blank) repeated_headers_.add(line);
        if (blank && is_empty_sample(whole)) add_empty_sample(line);
        scanner.skip_line();
        continue;
      }
      ++record_.rows;
      const bool last = trimmed(text.substr(whole.end() - text.begin())).empty();
      const bool closed = scanner.read_row(cells);
      if (closed && header_.has_row_names) cells.erase(cells.begin());
      if (last) {
        add_last_row(cells, line, closed, whole.end() != text.end());
        break;
      }
      if (!closed) record_.refuse_line(line, "a quote opens a cell but does not end it; close or remove it");
      add_row(cells, line);
    }
    return finish();
  }

 private:
  const std::string& name(int place) const { return header_.columns[place].name; }

  Channel speeds_at(int place, const RecordOptions& options) const {
    if (place < 0) return {};
    std::string_view unit = symbol_of(options.speed_units);
    if (unit.empty()) unit = header_.columns[place].meaning.unit;
    // A header may give the unit once for all three components.
    if (unit.empty() && channels_[0].place >= 0) return {place, channels_[0].unit};
    const std::optional<double> size = speed_unit_size(unit.empty() ? "m/s" : unit);
    if (!size)
      refuse_unit(
          place,
          "wind.speed_units to m/s, km/h, knots, mph, cm/s or ft/s, or convert the column to one of them");
    return {place, *size, false, unit.empty()};
  }

  Channel directions_at(int place, const RecordOptions& options) const {
    if (place < 0) return {};
    std::string_view unit = symbol_of(options.direction_units);
    if (unit.empty()) unit = header_.columns[place].meaning.unit;
    const std::optional<double> size = angle_unit_size(unit.empty() ? "degrees" : unit);
    if (!size) refuse_unit(place, "wind.direction_units to degrees or radians");
    return {place, *size, true, unit.empty()};
  }

  [[noreturn]] void refuse_unit(int place, std::string_view mend) const {
    record_.refuse_line(header_.line,
                        fmt::format("the unit of column {}, {}, is not known. Set {}", in_quotes(name(place)),
                                    in_quotes(header_.columns[place].meaning.unit), mend));
  }

  void doubt_assumed_unit(const Cells& header_lines) {
    constexpr std::size_t longest_title = 200;
    for (int line = 1; line < header_.line && channels_[0].unit_is_assumed; ++line) {
      const std::string unit = speed_unit_within(header_lines[line - 1].substr(0, longest_title));
      if (speed_unit_size(unit).value_or(1) == 1) continue;
      return record_.warnings.push_back(fmt::format(
          "line {} names the unit {}, but column {} has none and is read as m/s. Set wind.speed_units", line,
          in_quotes(unit), in_quotes(name(channels_[0].place))));
    }
  }

  // With no time column, a row of bare separators holds the place of a sample.
  bool is_empty_sample(std::string_view line) const {
    return columns_.time < 0 && header_.separator != ' ' && comment_mark_length(line) == 0 &&
           line.find(header_.separator) != std::string_view::npos;
  }

  void add_empty_sample(int line) {
    ++record_.rows;
    add_row(Cells(header_.columns.size()), line);
  }

  std::vector<int> time_places() const {
    const auto [year, month, day, hour, minute, second] = columns_.parts;
    return {year, month, columns_.date, columns_.time, minute, second};
  }

  bool reads_last_column() const {
    const int last = static_cast<int>(header_.columns.size()) - 1;
    return std::ranges::count(time_places(), last) > 0 ||
           std::ranges::count(channels_, last, &Channel::place) > 0;
  }

  // A logger ends every row with a newline. Other files may not, but most keep to one count of decimals.
  void add_last_row(const Cells& cells, int line, bool closed, bool ended) {
    constexpr int rows_that_show_a_habit = 10;
    const bool from_logger = record_.format == campbell_format;
    const bool in_doubt = !ended && reads_last_column();
    const bool unfinished = !closed || cells.size() < header_.columns.size() ||
                            (in_doubt && (from_logger || (rows_alike_ >= rows_that_show_a_habit &&
                                                          decimals_of(cells.back()) < last_decimals_)));
    if (unfinished || (from_logger && !ended)) {
      record_.warnings.push_back(fmt::format(
          "the file ends within line {}, so it seems cut short. Check that it was copied whole", line));
    }
    if (unfinished) {
      return record_.repairs.push_back(
          {"cut_short", 1, fmt::format("left out an unfinished last row (line {})", line)});
    }
    if (in_doubt) record_.assumptions.emplace_back("the last row is whole, though no newline ends it");
    add_row(cells, line);
  }

  double value_of(std::string_view cell, const Channel& channel, int line) const {
    if (const std::optional<double> value = parse_number(cell))
      return std::isfinite(*value) && !is_sentinel(*value, channel) ? *value * channel.unit : missing;
    if (says_missing(cell)) return missing;
    const std::string word = lower_case(cell);
    if (word == "calm") return channel.is_direction ? missing : 0;
    if (channel.is_direction && (word == "vrb" || word == "variable")) return missing;
    if (const std::optional<double> bearing = compass_bearing(word); bearing && channel.is_direction)
      return *bearing;
    record_.refuse_line(line,
                        fmt::format("in column {}, {} is not a number; write it like -1.25, or NAN if it "
                                    "is missing",
                                    in_quotes(name(channel.place)), in_quotes(cell)));
  }

  void add_row(const Cells& cells, int line) {
    if (const auto fault = width_fault(cells, names_)) record_.refuse_line(line, *fault);
    const std::size_t decimals = decimals_of(cells.back());
    rows_alike_ = decimals == std::exchange(last_decimals_, decimals) ? rows_alike_ + 1 : 1;
    if (columns_.time >= 0 && says_missing(cells[columns_.time])) return untimed_.add(line);
    rows_.lines.push_back(line);
    if (columns_.time >= 0) add_time(cells, line);
    for (Channel& channel : channels_) {
      if (channel.place < 0) continue;
      channel.values.push_back(value_of(cells[channel.place], channel, line));
      channel.note_marks(cells[channel.place], line);
    }
  }

  std::string_view kept(std::string cell) { return rows_.joined_cells.emplace_back(std::move(cell)); }

  void add_time(const Cells& cells, int line) {
    const TimeParts& parts = columns_.parts;
    rows_.time_cells.push_back(parts.minute >= 0 ? kept(parts.clock_in(cells)) : cells[columns_.time]);
    if (columns_.date >= 0)
      rows_.date_cells.push_back(parts.day >= 0 ? kept(parts.date_in(cells)) : cells[columns_.date]);
    if (!columns_.labels.empty()) require_one_anemometer(cells, line);
  }

  // The rows of several would pass for a faster record, or for a clock that was set back.
  void require_one_anemometer(const Cells& cells, int line) {
    if (rows_.lines.size() == 1) first_row_ = cells;
    const auto repeats_first = [](const Cells& column) {
      return column.empty() || column.back() == column.front();
    };
    if (!repeats_first(rows_.time_cells) || !repeats_first(rows_.date_cells)) return;
    for (const int label : columns_.labels) {
      if (cells[label] == first_row_[label]) continue;
      record_.refuse_line(
          line, fmt::format("this row has the time of line {}, but {} for {} in column {}, so the table "
                            "holds several anemometers. Keep the rows of one, or give each its own columns",
                            rows_.lines.front(), in_quotes(cells[label]), in_quotes(first_row_[label]),
                            in_quotes(name(label))));
    }
  }

  // A column that proves no mark of its own follows the others. With no proof at all, commas are decimal if
  // most cells have one and no wind could be a thousand.
  void check_decimal_marks() {
    DecimalMarks& all = rows_.marks;
    for (const Channel& channel : channels_)
      all = {all.point || channel.marks.point, all.comma || channel.marks.comma};
    for (std::size_t row = 0; row < rows_.time_cells.size() && !all.point && !all.comma; ++row)
      all.note(rows_.time_cells[row]);
    for (const Channel& channel : channels_) {
      DecimalMarks marks = channel.marks.point || channel.marks.comma ? channel.marks : all;
      const bool cannot_be_thousands = channel.is_direction || 1000 * channel.unit > fastest_wind;
      if (!marks.point && cannot_be_thousands && channel.commas.cells.count > std::ssize(channel.values) / 2)
        marks.comma = all.comma = true;
      for (const auto& [cell, cells] : {channel.commas, channel.points}) {
        if (marks.leave_in_doubt(cell))
          record_.refuse_line(
              cells.first_place,
              fmt::format("in column {}, {}", in_quotes(name(channel.place)), ambiguous_mark(cell)));
      }
    }
  }

  // A dead vane or a two-axis anemometer should not cost every row.
  void drop_if_empty(Channel& channel) {
    if (channel.place < 0 || !std::ranges::all_of(channel.values, [](double v) { return std::isnan(v); }))
      return;
    record_.warnings.push_back(
        fmt::format("column {} has no values, so it is left out", in_quotes(name(channel.place))));
    if (channel.is_direction) record_.kind = WindRecord::Kind::speed;
    channel = {};
  }

  Vec3 velocity_at(std::size_t row) const {
    Vec3 values;
    for (int c = 0; c < 3; ++c) values[c] = channels_[c].place >= 0 ? channels_[c].values[row] : 0;
    if (record_.kind == WindRecord::Kind::components) return values;
    const double speed = values.x < 0 ? missing : values.x;
    if (record_.kind == WindRecord::Kind::speed || speed == 0) return {speed, 0, values.z};
    const double along = is_downwind_ ? speed : -speed;
    return {along * std::sin(values.y), along * std::cos(values.y), values.z};
  }

  void note_assumptions() {
    std::vector<std::string>& assumptions = record_.assumptions;
    if (channels_[0].unit_is_assumed) assumptions.emplace_back("speeds are in m/s (or set wind.speed_units)");
    const Channel& directions = channels_[1];
    if (!directions.is_direction) return;
    assumptions.push_back(fmt::format("a direction is where the wind {}, clockwise from north",
                                      is_downwind_ ? "blows to" : "comes from"));
    if (!directions.unit_is_assumed) return;
    assumptions.emplace_back("directions are in degrees (or set wind.direction_units)");
    const auto past_a_turn = [](double value) { return std::abs(value) > radians(2 * pi); };
    if (std::ranges::none_of(directions.values, past_a_turn)) {
      record_.warnings.emplace_back(
          "no direction is above 6.28, so they may be radians. If so, set wind.direction_units = "
          "\"radians\"");
    }
  }

  RecordRows finish() {
    if (record_.rows == 0)
      record_.refuse_line(header_.line, "no rows follow the header; check that the file was saved whole");
    repeated_headers_.report("repeated_header", "passed over a header line among the data", "line",
                             record_.repairs);
    untimed_.report("no_time", "left out a row that has no time", "line", record_.repairs);
    check_decimal_marks();
    if (channels_[1].is_direction) drop_if_empty(channels_[1]);
    drop_if_empty(channels_[2]);
    std::vector<int> places = time_places();
    for (const Channel& channel : channels_) places.push_back(channel.place);
    for (const int place : places) {
      if (place >= 0) record_.columns.push_back(name(place));
    }
    note_assumptions();
    rows_.velocities.resize(rows_.lines.size());
    for (std::size_t row = 0; row < rows_.lines.size(); ++row) rows_.velocities[row] = velocity_at(row);
    return std::move(rows_);
  }

  const RecordHeader& header_;
  const RecordColumns& columns_;
  WindRecord& record_;
  Cells names_, first_row_;
  std::array<Channel, 3> channels_;
  bool is_downwind_ = false;  // of the directions
  RecordRows rows_;
  Tally repeated_headers_, untimed_;
  std::size_t last_decimals_ = 0;  // of the last row's last cell
  int rows_alike_ = 0;             // in that, up to the last row
};

}  // namespace

RecordRows read_rows(std::string_view text, const RecordHeader& header, const RecordColumns& columns,
                     const RecordOptions& options, WindRecord& record) {
  return RowReader(header, columns, options, record).read(text);
}

}  // namespace bough
