#include "sim/import/wind/wind_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/text.h"

namespace bough {
namespace {

// No clock reads so, though one may count from before a start.
bool lacks_a_time(std::string_view cell) {
  return says_missing(cell) ||
         (cell.starts_with("-999") && cell.find_first_not_of("9.0", 1) == std::string_view::npos);
}

std::size_t decimals_of(std::string_view cell) {
  for (std::size_t at = cell.size(); at-- > 0;) {
    if (cell[at] == '.' || cell[at] == ',') return cell.size() - at - 1;
  }
  return 0;
}

class RowReader {
 public:
  RowReader(const WindNotes& notes, const WindHeader& header, const WindColumns& columns,
            const WindOptions& options, MeasuredWind& measured)
      : notes_(notes),
        header_(header),
        columns_(columns),
        measured_(measured),
        names_(header.names()),
        first_(has_wind() ? max(columns.u, columns.speed) : columns.sensors.front(),
               has_wind() ? Dimension::speed : Dimension::any, symbol_of(options.speed_units), header, notes,
               measured) {
    // A header may give the unit once for all three components.
    const auto component = [&](int place) {
      return place < 0 ? std::nullopt
                       : std::optional(Channel(place, Dimension::speed, symbol_of(options.speed_units),
                                               header, notes, measured, &first_));
    };
    v_ = component(columns.v);
    w_ = component(columns.w);
    if (columns.direction >= 0)
      direction_.emplace(columns.direction, Dimension::angle, symbol_of(options.direction_units), header,
                         notes, measured);
    if (columns.height >= 0) height_.emplace(columns.height, Dimension::length, "", header, notes, measured);
    channels_ = {&first_};
    for (std::optional<Channel>* channel : {&v_, &direction_, &w_, &height_}) {
      if (*channel) channels_.push_back(&**channel);
    }
    for (const int place : columns.sensors)
      sensors_.emplace_back(place, Dimension::any, "", header, notes, measured);
    for (Channel& sensor : sensors_) channels_.push_back(&sensor);
  }

  WindRows read() {
    const std::string_view text = notes_.table();
    RowScanner scanner(text, header_.separator);
    std::vector<std::string_view> header_lines;
    for (; !scanner.done() && scanner.line() < header_.first_data_line; scanner.skip_line())
      header_lines.push_back(scanner.peek_line());
    // Growing takes a fifth of the time, and room that is never touched takes none.
    constexpr std::size_t long_timestamp = 32;  // bytes
    const auto most_rows =
        min<std::size_t>(2 * text.size() / (scanner.peek_line().size() + 1), most_wind_rows);
    rows_.lines.reserve(most_rows);
    rows_.time_cells.reserve(most_rows, long_timestamp);
    for (Channel* channel : channels_) channel->reserve(most_rows);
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
      ++measured_.rows;
      const bool last = trimmed(text.substr(whole.end() - text.begin())).empty();
      const bool closed = scanner.read_row(cells);
      if (closed && header_.has_row_names) cells.erase(cells.begin());
      if (last) {
        add_last_row(cells, line, closed, whole.end() != text.end());
        break;
      }
      if (!closed)
        measured_.refuse_line(line, "a quote opens a cell but does not end it; close or remove it");
      add_row(cells, line);
    }
    return finish();
  }

 private:
  const std::string& name(int place) const { return header_.columns[place].name; }
  bool has_wind() const { return max(columns_.u, columns_.speed) >= 0; }

  // With no time column, a row of bare separators holds the place of a sample.
  bool is_empty_sample(std::string_view line) const {
    return columns_.time < 0 && header_.separator != ' ' && comment_mark_length(line) == 0 &&
           line.find(header_.separator) != std::string_view::npos;
  }

  void add_empty_sample(int line) {
    ++measured_.rows;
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
    const bool from_logger = measured_.format == campbell_format;
    const bool in_doubt = !ended && reads_last_column();
    const bool unfinished = !closed || cells.size() < header_.columns.size() ||
                            (in_doubt && (from_logger || (rows_alike_ >= rows_that_show_a_habit &&
                                                          decimals_of(cells.back()) < last_decimals_)));
    if (unfinished || (from_logger && !ended)) {
      measured_.warnings.push_back(fmt::format(
          "the file ends within line {}, so it seems cut short. Check that it was copied whole", line));
    }
    if (unfinished) {
      return measured_.repairs.push_back(
          {"cut_short", 1, fmt::format("left out an unfinished last row (line {})", line)});
    }
    if (in_doubt) measured_.assumptions.emplace_back("the last row is whole, though no newline ends it");
    add_row(cells, line);
  }

  void add_row(const Cells& cells, int line) {
    if (const auto fault = width_fault(cells, names_)) measured_.refuse_line(line, *fault);
    const std::size_t decimals = decimals_of(cells.back());
    rows_alike_ = decimals == std::exchange(last_decimals_, decimals) ? rows_alike_ + 1 : 1;
    if (columns_.time >= 0 &&
        (lacks_a_time(cells[columns_.time]) || (columns_.date >= 0 && lacks_a_time(cells[columns_.date]))))
      return untimed_.add(line);
    rows_.lines.push_back(line);
    if (columns_.time >= 0) add_time(cells, line);
    for (Channel* channel : channels_) channel->read(cells, line);
  }

  void add_time(const Cells& cells, int line) {
    const TimeParts& parts = columns_.parts;
    rows_.time_cells.push_back(parts.minute >= 0 ? parts.clock_in(cells) : cells[columns_.time]);
    if (columns_.date >= 0)
      rows_.date_cells.push_back(parts.day >= 0 ? parts.date_in(cells) : cells[columns_.date]);
    if (!columns_.labels.empty()) require_one_anemometer(cells, line);
  }

  // The rows of several would pass for a faster record, or for a clock that was set back.
  void require_one_anemometer(const Cells& cells, int line) {
    if (rows_.lines.size() == 1) first_row_ = cells;
    const auto repeats_first = [](const TextColumn& column) {
      return column.empty() || column[column.size() - 1] == column[0];
    };
    if (!repeats_first(rows_.time_cells) || !repeats_first(rows_.date_cells)) return;
    for (const int label : columns_.labels) {
      if (cells[label] == first_row_[label]) continue;
      measured_.refuse_line(
          line, fmt::format("this row has the time of line {}, but {} for {} in column {}, so the table "
                            "holds several anemometers. Keep the rows of one, or give each its own columns",
                            rows_.lines.front(), in_quotes(cells[label]), in_quotes(first_row_[label]),
                            in_quotes(name(label))));
    }
  }

  void finish_channels() {
    DecimalMarks& all = rows_.marks;
    for (const Channel* channel : channels_)
      all = {all.point || channel->marks().point, all.comma || channel->marks().comma};
    for (std::size_t row = 0; row < rows_.time_cells.size() && !all.point && !all.comma; ++row)
      all.note(rows_.time_cells[row]);
    for (Channel* channel : channels_) channel->finish(all);
  }

  // A dead vane or a two-axis anemometer should not cost every row.
  void drop_if_empty(std::optional<Channel>& channel) {
    if (!channel || !std::ranges::all_of(channel->values(), [](double v) { return std::isnan(v); })) return;
    measured_.warnings.push_back(
        fmt::format("column {} has no values, so it is left out", in_quotes(name(channel->place()))));
    std::erase(channels_, &*channel);
    channel.reset();
  }

  // A speed whose direction is missing keeps the last one, or at the start takes the first.
  void turn_by(const Channel& directions) {
    const double sense = points_downwind(name(directions.place())) ? 1 : -1;
    measured_.assumptions.push_back(fmt::format("a direction is where the wind {}, clockwise from north",
                                                sense > 0 ? "blows to" : "comes from"));
    const std::vector<double>& bearings = directions.values();
    double bearing = *std::ranges::find_if(bearings, [](double value) { return !std::isnan(value); });
    Tally held;
    for (std::size_t row = 0; row < bearings.size(); ++row) {
      Vec3& velocity = rows_.velocities[row];
      if (!(velocity.x > 0)) continue;
      if (std::isnan(bearings[row])) held.add(rows_.lines[row]);
      bearing = std::isnan(bearings[row]) ? bearing : bearings[row];
      velocity = {sense * velocity.x * std::sin(bearing), sense * velocity.x * std::cos(bearing), velocity.z};
    }
    held.report("missing_direction", "kept the last direction for a speed that has none", "line",
                measured_.repairs);
    if (!directions.unit_is_assumed()) return;
    measured_.assumptions.emplace_back("directions are in degrees (or set wind.direction_units)");
    if (std::ranges::none_of(bearings, [](double value) { return std::abs(value) > radians(2 * pi); }))
      measured_.warnings.emplace_back(
          "no direction is above 6.28, so they may be radians. If so, set wind.direction_units = "
          "\"radians\"");
  }

  // A mast that was moved has no one height.
  std::optional<double> height() const {
    if (const std::optional<double> named = header_.columns[first_.place()].meaning.height) return named;
    std::vector<double> heights = height_ ? height_->values() : std::vector<double>();
    std::erase_if(heights, [](double value) { return !is_a_height(value); });
    if (heights.empty()) return notes_.height_of(first_.place());
    if (std::ranges::count(heights, heights.front()) < std::ssize(heights)) return std::nullopt;
    if (height_ && height_->unit_is_assumed())
      measured_.assumptions.push_back(
          fmt::format("column {} is the anemometer's height in m (or set wind.reference_height)",
                      in_quotes(name(columns_.height))));
    return heights.front();
  }

  WindRows finish() {
    if (measured_.rows == 0)
      measured_.refuse_line(header_.line, "no rows follow the header; check that the file was saved whole");
    repeated_headers_.report("repeated_header", "passed over a header line among the data", "line",
                             measured_.repairs);
    untimed_.report("no_time", "left out a row that has no time", "line", measured_.repairs);
    finish_channels();
    drop_if_empty(direction_);
    drop_if_empty(w_);
    std::vector<int> places = time_places();
    for (const Channel* channel : channels_) places.push_back(channel->place());
    for (const int place : places) {
      if (place >= 0) measured_.columns.push_back(name(place));
    }
    if (first_.unit_is_assumed())
      measured_.assumptions.emplace_back("speeds are in m/s (or set wind.speed_units)");
    for (const Channel* channel : channels_) {
      if (!channel->noted_unit().empty())
        measured_.assumptions.push_back(fmt::format(
            "the unit of column {} is {}", in_quotes(name(channel->place())), channel->noted_unit()));
    }
    using Kind = MeasuredWind::Kind;
    measured_.kind = columns_.u >= 0 ? Kind::components
                     : direction_    ? Kind::speed_and_direction
                                     : Kind::speed;
    measured_.height = height();
    rows_.velocities.resize(rows_.lines.size());
    for (std::size_t row = 0; row < rows_.lines.size(); ++row) {
      const double first = first_.values()[row];
      rows_.velocities[row] = {first < 0 && columns_.speed >= 0 ? std::nan("") : first,
                               v_ ? v_->values()[row] : 0, w_ ? w_->values()[row] : 0};
    }
    if (direction_) turn_by(*direction_);
    for (const Channel& sensor : sensors_) rows_.readings.push_back(sensor.values());
    return std::move(rows_);
  }

  const WindNotes& notes_;
  const WindHeader& header_;
  const WindColumns& columns_;
  MeasuredWind& measured_;
  Cells names_, first_row_;
  Channel first_;  // u or the speed
  std::optional<Channel> v_, w_, direction_, height_;
  std::vector<Channel> sensors_;
  std::vector<Channel*> channels_;  // those that there are
  WindRows rows_;
  Tally repeated_headers_, untimed_;
  std::size_t last_decimals_ = 0;  // of the last row's last cell
  int rows_alike_ = 0;             // in that, up to the last row
};

}  // namespace

WindRows read_rows(const WindNotes& notes, const WindHeader& header, const WindColumns& columns,
                   const WindOptions& options, MeasuredWind& measured) {
  return RowReader(notes, header, columns, options, measured).read();
}

}  // namespace bough
