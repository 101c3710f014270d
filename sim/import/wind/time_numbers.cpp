#include "sim/import/wind/time_numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.h"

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

}  // namespace

double unit_of_times(std::vector<double>& numbers, const WindRows& rows, const WindHeader::Column& column,
                     const WindOptions& options, MeasuredWind& measured) {
  if (const std::optional<double> size = unit_size(Dimension::time, symbol_of(options.time_units)))
    return *size;
  return UnitFinder(numbers, rows, column, measured).find(!options.time_column.empty());
}

}  // namespace bough
