#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/table.h"
#include "core/text.h"
#include "sim/import/wind/timestamp.h"
#include "sim/import/wind/wind_rows.h"

namespace bough {
namespace {

bool has_a_clock(std::string_view date) {
  return date.find(':') != std::string_view::npos || (date.size() > 8 && is_number(date));
}

class Chooser {
 public:
  Chooser(const WindHeader& header, std::optional<double> height, MeasuredWind& measured)
      : header_(header), height_(height), measured_(measured), parts_(find_time_parts(header)) {}

  const TimeParts& parts() const { return parts_; }

  // The column that a key names; -1 if it is not set.
  int named_by(std::string_view key, const std::string& wanted) const {
    if (wanted.empty()) return -1;
    for (int place = 0; place < width(); ++place) {
      if (same_name(name(place), wanted)) return place;
    }
    const double number = parse_number(wanted).value_or(0);
    if (number >= 1 && number <= width() && number == std::floor(number)) return static_cast<int>(number) - 1;
    measured_.refuse_line(header_.line,
                          fmt::format("wind.{} is {}, but there is no such column. Use one of: {}", key,
                                      in_quotes(wanted), all_names()));
  }

  // The likeliest column of a quantity; of the same sensor as column `beside`, if that is given.
  int find(Quantity quantity, int beside = -1) const {
    int best = -1;
    for (int place = 0; place < width(); ++place) {
      if (!holds(place, quantity) || place == beside) continue;
      if (beside >= 0 && meaning(place).sensor != meaning(beside).sensor) continue;
      if (best < 0 || rank(place, height_) < rank(best, height_)) best = place;
    }
    return best;
  }

  // Of the speed's own sensor, or else the nearest to it.
  int find_direction(int speed) const {
    int best = find(Quantity::direction, speed);
    if (best >= 0) return best;
    for (int place = 0; place < width(); ++place) {
      if (holds(place, Quantity::direction) &&
          (best < 0 || rank(place, meaning(speed).height) < rank(best, meaning(speed).height)))
        best = place;
    }
    return best;
  }

  // The likeliest u that has a v.
  int find_paired_u() const {
    int best = -1;
    for (int place = 0; place < width(); ++place) {
      if (!holds(place, Quantity::u) || find(Quantity::v, place) < 0) continue;
      if (best < 0 || rank(place, height_) < rank(best, height_)) best = place;
    }
    return best;
  }

  // A U or a V with no partner, if its unit or its name shows that it is no voltage or humidity.
  int find_alone(Quantity quantity) const {
    const int place = find(quantity);
    // In the weather services' letters, where DD is the direction, U is the humidity.
    const int direction = find(Quantity::direction);
    if (place >= 0 && direction >= 0 && bare_name(name(direction)) == "dd" && meaning(place).unit.empty())
      return -1;
    if (place < 0 || !meaning(place).is_a_letter || unit_size(Dimension::speed, meaning(place).unit))
      return place;
    return meaning(place).sensor.find_first_not_of("0123456789m") == std::string::npos ? place : -1;
  }

  // Beside a timestamp, a T with no unit is no clock.
  int find_clock(int date) const {
    const int place = find(Quantity::time);
    if (place < 0 || !meaning(place).is_a_letter || unit_size(Dimension::time, meaning(place).unit))
      return place;
    const bool is_timed = parts_.hour >= 0 || (date >= 0 && has_a_clock(header_.columns[date].first_cell));
    return is_timed && is_number(header_.columns[place].first_cell) ? -1 : place;
  }

  // Unless the day is a weekday's name, or the time has a date of its own.
  bool day_completes(int time) const {
    if (time < 0 || !is_number(header_.columns[parts_.day].first_cell)) return false;
    return !parse_timestamp(header_.columns[time].first_cell).value_or(Timestamp{}).date;
  }

  // In a table that places its stations, a plain `height` or `z` is as likely the ground's.
  int find_height() const {
    const int place = find(Quantity::height);
    if (place < 0 || header_.format != WindHeader().format ||
        !is_among(words_of(name(place)).front(), "height z"))
      return place;
    const auto places_stations = [](const WindHeader::Column& column) {
      return bough::holds(words_of(column.name), "lat latitude station");
    };
    return std::ranges::any_of(header_.columns, places_stations) ? -1 : place;
  }

  std::vector<int> find_labels() const {
    constexpr std::string_view names =
        "level sensor sensorid station stationid stationname stationsid stn site siteid mast tower device "
        "deviceid instrument location";
    std::vector<int> labels;
    for (int place = 0; place < width(); ++place) {
      if (holds(place, Quantity::height) || is_among(bare_name(name(place)), names)) labels.push_back(place);
    }
    return labels;
  }

  // Of a component that no column gives beside `u`, though one is named like it.
  void warn_of_unpaired(Quantity quantity, int u, std::string_view key) const {
    const int place = find(quantity);
    if (place < 0 || place == u || find(Quantity::u, place) >= 0) return;
    measured_.warnings.push_back(
        fmt::format("column {} is not read, since its name does not pair with {}. If they "
                    "belong together, name it in wind.{}",
                    in_quotes(name(place)), in_quotes(name(u)), key));
  }

  void warn_of_others(int taken, std::string_view key) const {
    std::vector<std::string> others;
    for (int place = 0; place < width(); ++place) {
      if (place != taken && holds(place, meaning(taken).quantity)) others.push_back(in_quotes(name(place)));
    }
    if (others.empty()) return;
    measured_.warnings.push_back(fmt::format("column {} is read, and not {}. Pick another with wind.{}",
                                             in_quotes(name(taken)), fmt::join(others, " or "), key));
  }

  std::string all_names() const {
    constexpr int most_shown = 30;
    std::vector<std::string> names;
    for (int place = 0; place < std::min(width(), most_shown); ++place)
      names.push_back(in_quotes(name(place)));
    return fmt::format("{}{}", fmt::join(names, ", "), width() > most_shown ? " and more" : "");
  }

 private:
  int width() const { return static_cast<int>(header_.columns.size()); }
  const std::string& name(int place) const { return header_.columns[place].name; }
  const ColumnName& meaning(int place) const { return header_.columns[place].meaning; }

  // The nearest to a height comes first, and then the least doubtful.
  std::pair<double, int> rank(int place, std::optional<double> height) const {
    const std::optional<double> own = meaning(place).height;
    return {height && own ? std::abs(*own - *height) : 0, meaning(place).doubt};
  }

  // A unit tells "T (°C)" from a time, and "V (volts)" from a wind.
  bool holds(int place, Quantity quantity) const {
    const auto& [named, unit, sensor, doubt, is_a_letter, height, usual_unit] = meaning(place);
    if (named != quantity || (place == parts_.day && quantity == Quantity::direction)) return false;
    if (!is_a_letter || unit.empty()) return true;
    if (quantity == Quantity::time)
      return unit_size(Dimension::time, unit) || !is_number(header_.columns[place].first_cell);
    constexpr auto other_units =
        std::to_array<std::string_view>({"v", "volt", "volts", "mv", "%", "w", "w/m2", "w/m^2"});
    return std::ranges::count(other_units, lower_case(unit)) == 0;
  }

  const WindHeader& header_;
  std::optional<double> height_;  // m, that the user gives
  MeasuredWind& measured_;
  TimeParts parts_;
};

void fill_in(int& place, int found) { place = place >= 0 ? place : found; }

// Components say more than a speed and a direction, so they come first.
void find_wind(const Chooser& chooser, WindColumns& columns) {
  if (columns.v >= 0) fill_in(columns.u, chooser.find(Quantity::u, columns.v));
  if (columns.direction < 0) fill_in(columns.u, chooser.find_paired_u());
  if (columns.u >= 0) return chooser.warn_of_others(columns.u, "u_column");
  if (columns.direction >= 0) columns.speed = chooser.find(Quantity::speed, columns.direction);
  fill_in(columns.speed, chooser.find(Quantity::speed));
  // Beside a direction, U or V is the speed.
  if (columns.direction >= 0 || chooser.find(Quantity::direction) >= 0) {
    fill_in(columns.speed, chooser.find_alone(Quantity::u));
    fill_in(columns.speed, chooser.find_alone(Quantity::v));
  }
  if (columns.speed >= 0) return chooser.warn_of_others(columns.speed, "speed_column");
  columns.u = chooser.find(Quantity::v) >= 0 ? chooser.find(Quantity::u) : chooser.find_alone(Quantity::u);
}

void find_time(const Chooser& chooser, WindColumns& columns) {
  const TimeParts& found = chooser.parts();
  TimeParts& parts = columns.parts;
  columns.date = chooser.find(Quantity::date);
  const bool is_named = columns.time >= 0;
  fill_in(columns.time, chooser.find_clock(columns.date));
  if (!is_named && found.hour >= 0 &&
      (columns.time < 0 || (columns.time == found.second && found.minute >= 0))) {
    columns.time = found.hour;
    if (found.minute >= 0) parts = {.hour = found.hour, .minute = found.minute, .second = found.second};
  }
  if (columns.date < 0 && found.day >= 0 && found.day != columns.time &&
      chooser.day_completes(columns.time)) {
    parts.year = found.year;
    parts.month = found.month;
    parts.day = found.day;
    columns.date = found.day;
  }
  fill_in(columns.time, columns.date);
  if (columns.date == columns.time) columns.date = -1;
  for (const int label : chooser.find_labels()) {
    if (label != columns.w) columns.labels.push_back(label);
  }
}

}  // namespace

WindColumns choose_columns(const WindHeader& header, const WindOptions& options, MeasuredWind& measured,
                           std::vector<int> sensors) {
  const Chooser chooser(header, options.height, measured);
  WindColumns columns{.time = chooser.named_by("time_column", options.time_column),
                      .u = chooser.named_by("u_column", options.u_column),
                      .v = chooser.named_by("v_column", options.v_column),
                      .w = chooser.named_by("w_column", options.w_column),
                      .speed = chooser.named_by("speed_column", options.speed_column),
                      .direction = chooser.named_by("direction_column", options.direction_column),
                      .sensors = std::move(sensors)};
  if (max(columns.u, columns.v) >= 0 && max(columns.speed, columns.direction) >= 0)
    measured.refuse(
        "name either wind.u_column and wind.v_column, or wind.speed_column and wind.direction_column");
  if (columns.u < 0 && columns.speed < 0) find_wind(chooser, columns);
  if (columns.u >= 0) {
    fill_in(columns.v, chooser.find(Quantity::v, columns.u));
    fill_in(columns.w, chooser.find(Quantity::w, columns.u));
    if (columns.v < 0) chooser.warn_of_unpaired(Quantity::v, columns.u, "v_column");
    if (columns.w < 0) chooser.warn_of_unpaired(Quantity::w, columns.u, "w_column");
  } else if (columns.speed >= 0) {
    fill_in(columns.direction, chooser.find_direction(columns.speed));
  } else if (columns.sensors.empty()) {
    measured.refuse_line(header.line,
                         fmt::format("no column is a wind's speed or its u. Set wind.speed_column or "
                                     "wind.u_column to one of: {}",
                                     chooser.all_names()));
  }

  if (!options.height) columns.height = chooser.find_height();
  if (columns.height == columns.w) columns.height = -1;
  if (options.sample_rate) {
    columns.time = -1;
    return columns;
  }
  find_time(chooser, columns);
  if (columns.time < 0) {
    measured.refuse_line(header.line,
                         fmt::format("no column gives the time. Set wind.sample_rate to the rows a "
                                     "second, or wind.time_column to one of: {}",
                                     chooser.all_names()));
  }
  return columns;
}

}  // namespace bough
