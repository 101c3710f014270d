#include "sim/import/wind/sensor_record.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/error.h"
#include "core/text.h"
#include "sim/import/wind/wind_rows.h"

namespace bough {
namespace {

struct SensorKind {
  std::string_view name, spellings;
};
constexpr std::array<SensorKind, 5> sensor_kinds{{{"strain", "strain strains microstrain ustrain"},
                                                  {"acceleration", "acceleration accel acc accelerometer"},
                                                  {"tilt", "tilt inclination inclinometer incl rotation"},
                                                  {"displacement", "displacement displ disp deflection"},
                                                  {"force", "force load tension"}}};

constexpr double standard_gravity = 9.80665;  // m/s^2

std::optional<double> scale_of(std::string_view kind, std::string unit) {
  std::erase(unit, ' ');  // "Force_kN" has the words k and n
  if (kind == "tilt") return lower_case(unit) == "mrad" ? 1e-3 : unit_size(Dimension::angle, unit);
  if (kind == "displacement") return unit == "mm" ? 1e-3 : unit_size(Dimension::length, unit);
  struct Unit {
    std::string_view kind, spellings;
    double size;
  };
  constexpr std::array<Unit, 13> units{
      {{"strain", "1 - m/m mm/mm strain", 1},
       {"strain", "ue µε με µe uε microstrain ustrain µstrain um/m µm/m μm/m", 1e-6},
       {"strain", "mm/m", 1e-3},
       {"strain", "%", 1e-2},
       {"acceleration", "m/s2 m/s^2 m/s² m/s/s", 1},
       {"acceleration", "g", standard_gravity},
       {"acceleration", "mg", standard_gravity / 1000},
       {"force", "n newton newtons", 1},
       {"force", "dan", 10},
       {"force", "kn", 1000},
       {"force", "kg kgf", standard_gravity},
       {"force", "t tf", 1000 * standard_gravity},
       {"force", "lb lbs lbf", 4.44822}}};
  for (const Unit& own : units) {
    if (own.kind == kind && is_among(lower_case(unit), own.spellings)) return own.size;
  }
  return std::nullopt;
}

// The last that is no height or axis.
std::string unit_in_brackets(std::string_view name) {
  for (std::size_t open = name.find_last_of("(["); open != std::string_view::npos;
       open = name.find_last_of("([")) {
    const std::string_view inside = trimmed(name.substr(open + 1, name.find_first_of(")]", open) - open - 1));
    if (Words words = words_of(inside); !take_height(words) && !holds(words, "x y"))
      return std::string(inside);
    name = name.substr(0, open);
  }
  return "";
}

// Empty if the name is of no sensor, or of one that points up or gives a statistic.
std::optional<Sensor> sensor_named(std::string_view name, std::string unit = "") {
  Words words = words_of(name);
  const auto* kind =
      std::ranges::find_if(sensor_kinds, [&](const SensorKind& own) { return holds(words, own.spellings); });
  if (kind == sensor_kinds.end() || holds(words, "z vertical std sd max min flag temp temperature"))
    return std::nullopt;
  Sensor sensor{std::string(name), kind->name};
  if (holds(words, "x") != holds(words, "y")) sensor.axis = holds(words, "x") ? 0 : 1;
  sensor.height = take_height(words);
  if (unit.empty()) unit = unit_in_brackets(name);
  // A symbol such as µε or m/s2 is no word.
  const std::string last(name.substr(name.find_last_of("_ ") + 1));
  if (!scale_of(kind->name, unit) && words_of(last) != Words{lower_case(last)} && scale_of(kind->name, last))
    unit = last;
  for (const std::string& word : words) {
    if (unit.empty() && word != "strain" && word != "1" && scale_of(kind->name, word)) unit = word;
  }
  sensor.unit = unit;
  if (!unit.empty()) sensor.scale = scale_of(kind->name, unit);
  return sensor;
}

// A strain needs no unit, unless it ranges further than any wood's could.
void settle_strain(Sensor& sensor) {
  if (sensor.kind != "strain" || !sensor.unit.empty()) return;
  double least = std::nan("");
  double greatest = least;
  for (const double value : sensor.values) {
    least = std::fmin(least, value);
    greatest = std::fmax(greatest, value);
  }
  if (greatest - least < 0.02) sensor.scale = 1;
}

using Descriptions = std::vector<std::pair<std::string, Sensor>>;

Descriptions parse_descriptions(std::span<const std::string> texts) {
  Descriptions all;
  for (const std::string_view text : texts) {
    const std::size_t equals = text.rfind('=');
    const std::optional<Sensor> sensor =
        equals == std::string_view::npos ? std::nullopt : sensor_named(text.substr(equals + 1));
    if (!sensor) {
      throw InputError(fmt::format(
          "--column cannot be {}. Write it as \"SG1=strain x at 1.3 m (microstrain)\", with strain, "
          "displacement, tilt, acceleration or force",
          in_quotes(text)));
    }
    all.emplace_back(trimmed(text.substr(0, equals)), *sensor);
  }
  return all;
}

// By their places. Once any column is described, only those are read.
std::map<int, Sensor> find_sensors(const WindHeader& header, const Descriptions& described,
                                   const MeasuredWind& table) {
  std::map<int, Sensor> found;
  const auto names = [&] { return fmt::format("{}", fmt::join(header.names(), ", ")); };
  for (auto [column, sensor] : described) {
    const auto named = std::ranges::find_if(
        header.columns,
        [&, &wanted = column](const WindHeader::Column& own) { return same_name(own.name, wanted); });
    const double place = named != header.columns.end() ? static_cast<double>(named - header.columns.begin())
                                                       : parse_number(column).value_or(0) - 1;
    if (std::isnan(place) || place < 0 || place >= static_cast<double>(header.columns.size()))
      table.refuse_line(header.line,
                        fmt::format("there is no column {}, only {}", in_quotes(column), names()));
    const WindHeader::Column& own = header.columns[static_cast<std::size_t>(place)];
    sensor.column = own.name;
    if (sensor.unit.empty()) {
      sensor.unit = own.meaning.unit.empty() ? unit_in_brackets(own.name) : own.meaning.unit;
      sensor.scale = scale_of(sensor.kind, sensor.unit);
    }
    found[static_cast<int>(place)] = sensor;
  }
  for (int place = 0; described.empty() && place < std::ssize(header.columns); ++place) {
    const WindHeader::Column& column = header.columns[place];
    if (auto sensor = sensor_named(column.name, column.meaning.unit)) found[place] = std::move(*sensor);
  }
  if (std::ranges::all_of(found, [](const auto& own) { return own.second.kind == "force"; })) {
    table.refuse_line(
        header.line,
        fmt::format("no column is a strain, displacement, tilt or acceleration. Say what one of {} "
                    "holds, as in --column \"{}=strain at 1.3 m\"",
                    names(), header.columns.back().name));
  }
  return found;
}

// A row is kept if it has a wind, so a reading stands in for that.
void count_rows_with_any_reading(WindRows& rows) {
  for (std::size_t row = 0; row < rows.velocities.size(); ++row) {
    double& stand_in = rows.velocities[row].x;
    for (const std::vector<double>& readings : rows.readings)
      stand_in = std::isnan(stand_in) ? readings[row] : stand_in;
  }
}

}  // namespace

SensorRecord read_sensor_record(const std::filesystem::path& file, WindOptions options,
                                std::span<const std::string> descriptions) {
  SensorRecord record{{.file = file}};
  MeasuredWind& table = record.table;
  Descriptions described = parse_descriptions(descriptions);
  const std::string text = text_of_record(table);
  WindHeader header = find_wind_header(text, options, [&](std::string_view name) {
    return sensor_named(name) ||
           std::ranges::any_of(described, [&](const auto& own) { return same_name(name, own.first); });
  });
  if (header.columns.empty() || (header.gives_speed && !header.convincing)) {
    header = numbered_header(text);
    if (header.columns.empty()) table.refuse("it has no rows of numbers");
    const std::size_t width = header.columns.size();
    if (width > 1 && !options.sample_rate && options.time_column.empty()) options.time_column = "1";
    if (described.empty() && width == (options.time_column == "1" ? 2U : 1U)) {
      described.emplace_back(fmt::to_string(width), Sensor{.kind = "strain"});
      table.assumptions.emplace_back(
          "its one sensor, which has no name, is a strain gauge (or give --column)");
    }
  }
  if (lower_case(text.substr(0, 6)).find("toa5") != std::string::npos) table.format = campbell_format;
  std::vector<int> places;
  for (auto& [place, sensor] : find_sensors(header, described, table)) {
    places.push_back(place);
    header.columns[place].meaning = {};
    record.sensors.push_back(std::move(sensor));
  }
  // The readings of a static pull need no clock.
  const bool has_force = std::ranges::count(record.sensors, "force", &Sensor::kind) > 0;
  record.has_clock = !has_force || places.size() < header.columns.size() || options.sample_rate;
  if (!record.has_clock) options.sample_rate = 1;
  const WindColumns columns = choose_columns(header, options, table, places);
  record.has_wind = max(columns.u, columns.speed) >= 0;
  WindRows rows = read_rows(WindNotes(text, header), header, columns, options, table);
  if (!record.has_wind) count_rows_with_any_reading(rows);
  const std::vector<int> kept = put_in_order(rows, read_times(rows, header, columns, options, table), table);
  for (std::size_t n = 0; n < places.size(); ++n) {
    for (const int row : kept) record.sensors[n].values.push_back(rows.readings[n][row]);
    settle_strain(record.sensors[n]);
  }
  return record;
}

}  // namespace bough
