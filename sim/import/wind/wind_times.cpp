// read_times: from a column of numbers or timestamps to seconds.

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <chrono>

#include "core/table.h"
#include "core/text.h"
#include "sim/import/wind/timestamp.h"
#include "sim/import/wind/wind_rows.h"

namespace bough {
namespace {

constexpr double hour = 3600;  // s

// What stands in the place of a unit, and says only which clock it was: "UTC", "CEST", "local time".
bool names_a_clock(std::string_view unit) {
  constexpr auto words = std::to_array<std::string_view>(
      {"", "ts", "utc", "z", "local", "localtime", "unix", "unixtime", "epoch", "posix", "excel", "serial"});
  const bool is_zone = unit.size() <= 4 && unit.ends_with('T');
  return is_zone || std::ranges::count(words, bare_name(unit)) > 0;
}

// Of hhmm or hhmmss; NaN if no clock shows that.
double seconds_on_clock(double reading, bool has_seconds) {
  const double full = has_seconds ? reading : 100 * reading;
  const double minutes = std::fmod(std::floor(full / 100), 100);
  const double seconds = std::fmod(full, 100);
  const bool is_shown = full >= 0 && full <= 240000 && minutes < 60 && seconds < 60 &&
                        (has_seconds || reading == std::floor(reading));
  return is_shown ? hour * std::floor(full / 1e4) + 60 * minutes + seconds : std::nan("");
}

std::size_t uneven_steps(const std::vector<double>& times) {
  const double step = usual_rise(times);
  std::size_t uneven = 0;
  for (std::size_t n = 1; n < times.size(); ++n) {
    if (times[n] != times[n - 1] && std::abs(times[n] - times[n - 1] - step) > step / 10) ++uneven;
  }
  return uneven;
}

class UnitFinder {
 public:
  UnitFinder(std::vector<double>& numbers, const WindRows& rows, const WindHeader::Column& column,
             MeasuredWind& measured)
      : numbers_(numbers),
        rows_(rows),
        column_(column),
        measured_(measured),
        largest_(std::ranges::max(numbers)) {}

  double find(bool is_chosen) {
    const std::string& unit = column_.meaning.unit;
    for (const std::string& word : {bare_name(unit), bare_name(column_.name)}) {
      if (word.find("hhmm") != std::string::npos)
        return read_stated_clock(word.find("hhmmss") != std::string::npos);
    }
    if (const std::optional<double> size = unit_size(Dimension::time, unit)) return *size;
    if (!names_a_clock(unit)) {
      measured_.refuse(
          fmt::format("the unit of column {}, {}, is not known. Set wind.time_units to s, ms, min, h or days",
                      in_quotes(column_.name), in_quotes(unit)));
    }
    if (column_.meaning.is_a_letter && !is_chosen) require_even_steps();
    if (read_evident_clock()) return 1;
    return names_the_hour(column_.name) ? hour : guess();
  }

 private:
  double assume(double size, std::string_view what) {
    measured_.assumptions.push_back(fmt::format("times are {} (or set wind.time_units)", what));
    return size;
  }

  double read_stated_clock(bool has_seconds) {
    for (std::size_t row = 0; row < numbers_.size(); ++row) {
      numbers_[row] = seconds_on_clock(numbers_[row], has_seconds);
      if (!std::isnan(numbers_[row])) continue;
      measured_.refuse_line(
          rows_.lines[row],
          fmt::format("{} is no time of day, though column {} says so. Mend it, or set wind.time_units",
                      in_quotes(rows_.time_cells[row]), in_quotes(column_.name)));
    }
    return 1;
  }

  // A spreadsheet drops the zero of 0930, so the widest cell tells hhmm from hhmmss.
  bool read_evident_clock() {
    if (largest_ < 0 || largest_ >= 1e6) return false;
    std::size_t digits = fmt::formatted_size("{}", static_cast<int>(largest_));
    for (std::size_t row = 0; row < numbers_.size(); ++row) {
      const std::string_view cell = rows_.time_cells[row];
      digits = std::max(digits, std::min(cell.find_first_not_of("0123456789"), cell.size()));
    }
    if (digits < 3 || digits > 6) return false;
    const bool has_seconds = digits > 4;
    std::vector<double> seconds(numbers_.size());
    std::ranges::transform(numbers_, seconds.begin(),
                           [&](double n) { return seconds_on_clock(n, has_seconds); });
    if (std::ranges::any_of(seconds, [](double value) { return std::isnan(value); })) return false;
    // Five digits beside a date are as likely to be seconds from midnight.
    const bool is_dated = !rows_.date_cells.empty() && digits != 5;
    // A clock skips from 59 to 00 in what is an ordinary step.
    if (uneven_steps(seconds) >= uneven_steps(numbers_) + (is_dated ? 1 : 0)) return false;
    numbers_ = std::move(seconds);
    assume(1, has_seconds ? "a clock's hhmmss" : "a clock's hhmm");
    return true;
  }

  void require_even_steps() const {
    const double step = usual_rise(numbers_);
    std::size_t even = 0;
    for (std::size_t n = 1; n < numbers_.size(); ++n) {
      const double rise = std::abs(numbers_[n] - numbers_[n - 1]);
      if (rise > step / 2 && rise < 2 * step) ++even;
    }
    if (4 * even >= 3 * (numbers_.size() - 1)) return;
    measured_.refuse(
        fmt::format("column {} does not move in even steps, so it is no clock, and may be a temperature. Set "
                    "wind.time_column or wind.sample_rate",
                    in_quotes(column_.name)));
  }

  double guess() {
    const double first = numbers_.front();
    if (first > 1e17) return assume(1e-9, "Unix time in nanoseconds");
    if (first > 1e14) return assume(1e-6, "Unix time in microseconds");
    if (first > 1e11) return assume(1e-3, "Unix time in milliseconds");
    if (first > 1e8) return assume(1, "Unix time in seconds");
    // From 1954 to 2119. As seconds, such steps would be faster than any anemometer, or at a rate that none
    // has.
    const double rise = usual_rise(numbers_);
    const bool is_hourly = std::ranges::any_of(std::array{12, 24, 48, 72, 96},
                                               [&](int rows) { return std::abs(rise * rows - 1) < 0.01; });
    const bool dated = holds(words_of(column_.name), "date datetime datum") || rise < 0.009 || is_hourly;
    if (first > 2e4 && first < 8e4 && dated) return assume(24 * hour, "a spreadsheet's days");
    const bool fills_a_day =
        !rows_.date_cells.empty() && largest_ >= 23 && largest_ <= 24 && usual_rise(numbers_) >= 0.16;
    return fills_a_day ? assume(hour, "hours of the day") : assume(1, "in seconds");
  }

  std::vector<double>& numbers_;
  const WindRows& rows_;
  const WindHeader::Column& column_;
  MeasuredWind& measured_;
  double largest_;
};

// s in one of a time column's numbers. Readings of a clock, such as 930 for 9:30, are first made seconds.
double unit_of_times(std::vector<double>& numbers, const WindRows& rows, const WindHeader::Column& column,
                     const WindOptions& options, MeasuredWind& measured) {
  if (const std::optional<double> size = unit_size(Dimension::time, symbol_of(options.time_units)))
    return *size;
  return UnitFinder(numbers, rows, column, measured).find(!options.time_column.empty());
}

constexpr double day = 86400;  // s

// Digits alone may be a date, as 20120607 and 2012060713 are, and a spreadsheet respells them as any number.
std::optional<Timestamp> timestamp_in(std::string_view cell, TimestampParser& parse) {
  if (std::optional<Timestamp> stamp = parse(cell)) return stamp;
  const double number = parse_number(cell).value_or(0);
  return number > 1e7 && number < 1e14 && number == std::floor(number) ? parse(fmt::format("{:.0f}", number))
                                                                       : std::nullopt;
}

bool is_compact_date(std::string_view cell) {
  const double number = parse_number(cell).value_or(0);
  const std::string digits = fmt::format("{:.0f}", std::floor(number));
  return number > 1e7 && (digits.starts_with("19") || digits.starts_with("20")) && parse_timestamp(digits);
}

// A typical year takes each month from another year. This is the step in days, if it is such a join.
std::optional<int> step_between_years(int before, int after) {
  using namespace std::chrono;
  const year_month_day from{sys_days(days(before))};
  const year_month_day to{sys_days(days(after))};
  if (from.year() == to.year() || after == before + 1 || to.day() != 1d) return std::nullopt;
  if (from.month() == to.month() && from.day() == 1d) return 0;
  const bool ends_month =
      from.day() == (from.year() / from.month() / last).day() || from.month() / from.day() == February / 28;
  return ends_month && to.month() == from.month() + months(1) ? std::optional(1) : std::nullopt;
}

// Adds a period wherever a clock with no date starts again.
void unwrap(std::vector<double>& times, double period, const WindRows& rows, MeasuredWind& measured) {
  Tally restarts;
  double offset = 0;
  for (std::size_t n = 1; n < times.size(); ++n) {
    const double turns = std::round((times[n - 1] - times[n] - offset) / period);
    // Only a fall from the end of one period to the start of the next, or its reverse.
    if (std::abs(times[n] + offset + turns * period - times[n - 1]) < period / 4 && std::abs(turns) == 1) {
      offset += turns * period;
      restarts.add(rows.lines[n]);
    }
    times[n] += offset;
  }
  restarts.report("clock_restart", period == day ? "counted on past midnight" : "counted on past the hour",
                  "line", measured.repairs);
}

class TimeReader {
 public:
  TimeReader(const WindRows& rows, const WindHeader::Column& column, const WindOptions& options,
             MeasuredWind& measured)
      : rows_(rows), column_(column), options_(options), measured_(measured) {}

  std::vector<double> read() const {
    const TextColumn& cells = rows_.time_cells;
    const bool has_unit =
        options_.time_units != TimeUnit::automatic || unit_size(Dimension::time, column_.meaning.unit);
    const bool is_dated = !has_unit && is_compact_date(cells[0]) && is_compact_date(cells[cells.size() / 2]);
    return is_number(cells[0]) && !is_dated ? from_numbers() : from_timestamps();
  }

 private:
  [[noreturn]] void refuse_cell(std::size_t row, std::string_view cell, std::string_view wanted) const {
    measured_.refuse_line(rows_.lines[row],
                          fmt::format("{} is not {}. Mend or remove the row, or set wind.time_column or "
                                      "wind.sample_rate",
                                      in_quotes(cell), wanted));
  }

  // The rows from `row` on have this date, until the next change.
  struct DateChange {
    std::size_t row;
    WrittenDate date;
  };

  std::vector<double> numbers() const {
    DecimalMarks marks;
    for (std::size_t row = 0; row < rows_.lines.size(); ++row) marks.note(rows_.time_cells[row]);
    if (!marks.point && !marks.comma) marks = rows_.marks;
    std::vector<double> numbers(rows_.lines.size());
    for (std::size_t row = 0; row < numbers.size(); ++row) {
      const std::string_view cell = rows_.time_cells[row];
      const std::optional<double> value = parse_number(cell);
      if (!value || !(std::abs(*value) < 1e20)) refuse_cell(row, cell, "a number, as the first time is");
      const bool has_thousands = marks.show_thousands_in(cell);
      if (!has_thousands && marks.leave_in_doubt(cell))
        measured_.refuse_line(rows_.lines[row],
                              fmt::format("in column {}, {}", in_quotes(column_.name), ambiguous_mark(cell)));
      numbers[row] = has_thousands ? std::round(1000 * *value) : *value;
    }
    return numbers;
  }

  std::vector<double> from_numbers() const {
    std::vector<double> times = numbers();
    const double unit = unit_of_times(times, rows_, column_, options_, measured_);
    const bool within_a_day = std::ranges::all_of(times, [&](double t) { return t >= 0 && t * unit <= day; });
    const double first = times.front();
    for (double& time : times) time = (time - first) * unit;
    // A count of days has too few digits for microseconds.
    if (unit == day) std::ranges::for_each(times, [](double& time) { time = std::round(time * 1e3) / 1e3; });
    const std::vector<DateChange> changes = changes_of_date();
    const double step = changes.size() > 1 ? usual_rise(times) : 0;
    // Otherwise the numbers count straight on past midnight, and already hold the days.
    const bool start_again = std::ranges::any_of(changes, [&](const DateChange& change) {
      if (change.row == 0) return false;
      const double rise = times[change.row] - times[change.row - 1];
      return rise <= 0 || (within_a_day && rise > 2 * step);
    });
    if (start_again) {
      add_days(changes, times);
    } else if (within_a_day) {
      unwrap(times, day, rows_, measured_);
    }
    return times;
  }

  // A plain number counts days, as a day of the year or a spreadsheet's date does.
  WrittenDate date_of(std::size_t row) const {
    const std::string_view cell = rows_.date_cells[row];
    if (const double count = parse_number(cell).value_or(-1); count >= 0 && count < 1e5)
      return {static_cast<int>(count), static_cast<int>(count)};
    const std::optional<Timestamp> stamp = timestamp_in(cell, parse_date_);
    if (!stamp || !stamp->date) refuse_cell(row, cell, "a date, such as 2012-06-07");
    return *stamp->date;
  }

  // None if the dates have a clock of their own.
  std::vector<DateChange> changes_of_date() const {
    const TextColumn& dates = rows_.date_cells;
    std::vector<DateChange> changes;
    if (dates.empty() || dates[0].find(':') != std::string_view::npos) return changes;
    for (std::size_t row = 0; row < dates.size(); ++row) {
      if (row > 0 && dates[row] == dates[row - 1]) continue;
      if (const WrittenDate date = date_of(row); row == 0 || date != changes.back().date)
        changes.push_back({row, date});
    }
    return changes;
  }

  Timestamp stamp_of(std::size_t row) const {
    const std::string_view cell = rows_.time_cells[row];
    std::optional<Timestamp> stamp = timestamp_in(cell, parse_time_);
    if (!stamp) refuse_cell(row, cell, "a time, such as 2012-06-07 12:45:00.05");
    if (!stamp->date && !rows_.date_cells.empty()) stamp->date = date_of(row);
    return *stamp;
  }

  std::vector<double> from_timestamps() const {
    const Timestamp first = stamp_of(0);
    std::vector<double> times(rows_.lines.size());
    std::vector<DateChange> changes;
    for (std::size_t row = 0; row < times.size(); ++row) {
      const Timestamp stamp = stamp_of(row);
      if (stamp.date.has_value() != first.date.has_value() || stamp.period != first.period)
        refuse_cell(row, rows_.time_cells[row],
                    "written as the first time is, " + in_quotes(rows_.time_cells[0]));
      times[row] = stamp.seconds;
      if (stamp.date && (changes.empty() || changes.back().date != *stamp.date))
        changes.push_back({row, *stamp.date});
    }
    if (changes.empty()) {
      unwrap(times, first.period, rows_, measured_);
    } else {
      add_days(changes, times);
    }
    return times;
  }

  void add_days(const std::vector<DateChange>& changes, std::vector<double>& times) const {
    const DateOrder order = date_order(changes);
    int days = 0;
    Tally joins;
    for (std::size_t n = 1; n < changes.size(); ++n) {
      const int before = day_of(changes[n - 1], order);
      const int after = day_of(changes[n], order);
      const std::optional<int> join = step_between_years(before, after);
      if (join) joins.add(rows_.lines[changes[n].row]);
      days += join.value_or(after - before);
      const std::size_t end = n + 1 < changes.size() ? changes[n + 1].row : times.size();
      for (std::size_t row = changes[n].row; row < end; ++row) times[row] += day * days;
    }
    joins.report("typical_year", "went on from one month into the next, though it is of another year", "line",
                 measured_.repairs);
  }

  std::string written(std::size_t row) const {
    return in_quotes(rows_.date_cells.empty() ? rows_.time_cells[row] : rows_.date_cells[row]);
  }

  int day_of(const DateChange& change, DateOrder order) const {
    if (const std::optional<int> number = change.date.day(order)) return *number;
    measured_.refuse_line(rows_.lines[change.row],
                          fmt::format("{} is no date with the {} first. Mend it, or set wind.date_order",
                                      written(change.row), order == DateOrder::day_first ? "day" : "month"));
  }

  // Whether each date is the day after the last, or before it.
  bool runs_on(const std::vector<DateChange>& changes, DateOrder order) const {
    return std::ranges::adjacent_find(changes, [&](const DateChange& before, const DateChange& after) {
             return std::abs(day_of(after, order) - day_of(before, order)) > 1;
           }) == changes.end();
  }

  DateOrder date_order(const std::vector<DateChange>& changes) const {
    if (options_.date_order != DateOrder::automatic) return options_.date_order;
    bool open = false;
    for (const auto& [row, date] : changes) {
      if (!date.day(DateOrder::month_first)) return DateOrder::day_first;
      if (!date.day(DateOrder::day_first)) return DateOrder::month_first;
      open = open || date.day_first != date.month_first;
    }
    // Within one day the order changes no interval.
    if (!open || changes.size() == 1) return DateOrder::day_first;
    const bool by_days = runs_on(changes, DateOrder::day_first);
    if (by_days == runs_on(changes, DateOrder::month_first)) {
      measured_.refuse_line(
          rows_.lines[changes[1].row],
          fmt::format("{} after {} is ambiguous, as the day or the month may come first. Set "
                      "wind.date_order to \"day_first\" or \"month_first\"",
                      written(changes[1].row), written(changes[0].row)));
    }
    measured_.assumptions.push_back(
        fmt::format("dates put the {} first, since the days then follow one another (or set wind.date_order)",
                    by_days ? "day" : "month"));
    return by_days ? DateOrder::day_first : DateOrder::month_first;
  }

  const WindRows& rows_;
  const WindHeader::Column& column_;
  const WindOptions& options_;
  MeasuredWind& measured_;
  mutable TimestampParser parse_date_, parse_time_;
};

}  // namespace

std::vector<double> read_times(const WindRows& rows, const WindHeader& header, const WindColumns& columns,
                               const WindOptions& options, MeasuredWind& measured) {
  std::vector<double> times(rows.lines.size());
  if (options.sample_rate) {
    for (std::size_t row = 0; row < times.size(); ++row)
      times[row] = static_cast<double>(row) / *options.sample_rate;
    return times;
  }
  return times.empty() ? times : TimeReader(rows, header.columns[columns.time], options, measured).read();
}

}  // namespace bough
