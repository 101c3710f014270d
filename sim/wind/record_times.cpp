// read_times: from a column of numbers or timestamps to seconds.

#include <fmt/format.h>

#include <algorithm>

#include "core/table_number.h"
#include "core/text.h"
#include "sim/wind/record_rows.h"
#include "sim/wind/timestamp.h"

namespace bough {
namespace {

constexpr double day = 86400;  // s

// Digits alone may be a date, as 20120607 and 201206071245 are.
bool is_plain_number(std::string_view cell) {
  if (!parse_number(cell)) return false;
  const std::size_t digits = std::min(cell.find_first_not_of("0123456789"), cell.size());
  const bool in_our_era = cell.starts_with("19") || cell.starts_with("20");
  return !(in_our_era && (digits == 12 || digits == 14) && parse_timestamp(cell));
}

std::string as_clock(std::string_view digits) {
  return fmt::format("{}:{}:{}", digits.substr(0, 2), digits.substr(2, 2),
                     digits.size() > 4 ? digits.substr(4) : "0");
}

// Adds a period wherever a clock with no date starts again.
void unwrap(std::vector<double>& times, double period, const RecordRows& rows, WindRecord& record) {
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
                  "line", record.repairs);
}

class TimeReader {
 public:
  TimeReader(const RecordRows& rows, const RecordHeader::Column& column, const RecordOptions& options,
             WindRecord& record)
      : rows_(rows),
        column_(column),
        options_(options),
        record_(record),
        digits_are_a_clock_(digits_are_a_clock()) {}

  std::vector<double> read() const {
    return is_plain_number(rows_.time_cells.front()) && !digits_are_a_clock_ ? from_numbers()
                                                                             : from_timestamps();
  }

 private:
  [[noreturn]] void refuse_cell(std::size_t row, std::string_view cell, std::string_view wanted) const {
    record_.refuse_line(rows_.lines[row],
                        fmt::format("{} is not {}. Mend or remove the row, or set wind.time_column or "
                                    "wind.sample_rate",
                                    in_quotes(cell), wanted));
  }

  // Beside a date, 0930 and 093000 are times of day.
  bool digits_are_a_clock() const {
    const std::size_t width = rows_.time_cells.front().size();
    const bool counted = time_unit_size(column_.meaning.unit) || options_.time_units != TimeUnit::automatic;
    if (rows_.date_cells.empty() || counted || (width != 4 && width != 6)) return false;
    return std::ranges::all_of(rows_.time_cells, [&](std::string_view cell) {
      return cell.size() == width && cell.find_first_not_of("0123456789") == std::string_view::npos &&
             parse_timestamp(as_clock(cell));
    });
  }

  std::vector<double> from_numbers() const {
    std::vector<double> times(rows_.lines.size());
    DecimalMarks marks;
    for (const std::string_view cell : rows_.time_cells) marks.note(cell);
    for (std::size_t row = 0; row < times.size(); ++row) {
      const std::string_view cell = rows_.time_cells[row];
      const std::optional<double> value = parse_number(cell);
      if (!value || !(std::abs(*value) < 1e20)) refuse_cell(row, cell, "a number, as the first time is");
      times[row] = marks.show_thousands_in(cell) ? 1000 * *value : *value;
    }
    const double unit = unit_of(times);
    const bool within_a_day = std::ranges::all_of(times, [&](double t) { return t >= 0 && t * unit <= day; });
    const double first = times.front();
    for (double& time : times) time = (time - first) * unit;
    // A count of days has too few digits for microseconds.
    if (unit == day) std::ranges::for_each(times, [](double& time) { time = std::round(time * 1e3) / 1e3; });
    if (within_a_day) unwrap(times, day, rows_, record_);
    return times;
  }

  double unit_of(const std::vector<double>& numbers) const {
    const std::string_view given = symbol_of(options_.time_units);
    if (const auto size = time_unit_size(given.empty() ? column_.meaning.unit : given)) return *size;
    const auto assume = [&](double size, std::string_view what) {
      record_.assumptions.push_back(fmt::format("times are {} (or set wind.time_units)", what));
      return size;
    };
    const double first = numbers.front();
    if (first > 1e17) return assume(1e-9, "Unix time in nanoseconds");
    if (first > 1e14) return assume(1e-6, "Unix time in microseconds");
    if (first > 1e11) return assume(1e-3, "Unix time in milliseconds");
    if (first > 1e8) return assume(1, "Unix time in seconds");
    // From 1954 to 2119. As seconds, such steps would be faster than any anemometer.
    const bool dated = column_.meaning.quantity == Quantity::date || usual_rise(numbers) < 0.009;
    if (first > 2e4 && first < 8e4 && dated) return assume(day, "a spreadsheet's days");
    return assume(1, "in seconds");
  }

  Timestamp stamp_of(std::size_t row) const {
    const std::string_view cell = rows_.time_cells[row];
    std::optional<Timestamp> stamp =
        digits_are_a_clock_ ? parse_timestamp(as_clock(cell)) : parse_timestamp(cell);
    if (!stamp) refuse_cell(row, cell, "a time, such as 2012-06-07 12:45:00.05");
    if (stamp->date || rows_.date_cells.empty()) return *stamp;
    const std::optional<Timestamp> date = parse_timestamp(rows_.date_cells[row]);
    if (!date || !date->date) refuse_cell(row, rows_.date_cells[row], "a date, such as 2012-06-07");
    stamp->date = date->date;
    return *stamp;
  }

  // The rows from `row` on have this date, until the next change.
  struct DateChange {
    std::size_t row;
    WrittenDate date;
  };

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
      unwrap(times, first.period, rows_, record_);
      return times;
    }
    const DateOrder order = date_order(changes);
    const int first_day = day_of(changes.front(), order);
    for (std::size_t n = 0; n < changes.size(); ++n) {
      const double offset = day * (day_of(changes[n], order) - first_day);
      const std::size_t end = n + 1 < changes.size() ? changes[n + 1].row : times.size();
      for (std::size_t row = changes[n].row; row < end; ++row) times[row] += offset;
    }
    return times;
  }

  std::string written(std::size_t row) const {
    return in_quotes(rows_.date_cells.empty() ? rows_.time_cells[row] : rows_.date_cells[row]);
  }

  int day_of(const DateChange& change, DateOrder order) const {
    if (const std::optional<int> number = change.date.day(order)) return *number;
    record_.refuse_line(rows_.lines[change.row],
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
      open = open || date.order == DateOrder::automatic;
    }
    // Within one day the order changes no interval.
    if (!open || changes.size() == 1) return DateOrder::day_first;
    const bool by_days = runs_on(changes, DateOrder::day_first);
    if (by_days == runs_on(changes, DateOrder::month_first)) {
      record_.refuse_line(rows_.lines[changes[1].row],
                          fmt::format("{} after {} is ambiguous, as the day or the month may come first. Set "
                                      "wind.date_order to \"day_first\" or \"month_first\"",
                                      written(changes[1].row), written(changes[0].row)));
    }
    record_.assumptions.push_back(
        fmt::format("dates put the {} first, since the days then follow one another (or set wind.date_order)",
                    by_days ? "day" : "month"));
    return by_days ? DateOrder::day_first : DateOrder::month_first;
  }

  const RecordRows& rows_;
  const RecordHeader::Column& column_;
  const RecordOptions& options_;
  WindRecord& record_;
  bool digits_are_a_clock_;
};

}  // namespace

std::vector<double> read_times(const RecordRows& rows, const RecordHeader& header,
                               const RecordColumns& columns, const RecordOptions& options,
                               WindRecord& record) {
  std::vector<double> times(rows.lines.size());
  if (options.sample_rate) {
    for (std::size_t row = 0; row < times.size(); ++row)
      times[row] = static_cast<double>(row) / *options.sample_rate;
    return times;
  }
  return times.empty() ? times : TimeReader(rows, header.columns[columns.time], options, record).read();
}

}  // namespace bough
