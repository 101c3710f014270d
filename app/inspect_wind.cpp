#include "app/inspect_wind.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "app/common/common.h"
#include "core/error.h"
#include "sim/config/experiment_file.h"
#include "sim/import/wind/measured_wind.h"

namespace bough::app {
namespace {

using Kind = MeasuredWind::Kind;

std::vector<std::string> all_warnings(const MeasuredWind& measured, const WindFacts& facts) {
  std::vector<std::string> warnings = warnings_about(measured, facts);
  if (const auto gap = long_gap_between(measured, 0, measured.duration())) {
    warnings.push_back(fmt::format(
        "its longest gap lasts {:g} s, from {:g} s. Use wind.file_start to keep a run clear of it",
        gap->length, gap->start));
  }
  return warnings;
}

bool has_direction(const MeasuredWind& measured, const WindFacts& facts) {
  return measured.kind != Kind::speed && facts.mean_speed > 0;
}

Json as_json(const MeasuredWind& measured, const WindFacts& facts) {
  const bool directed = has_direction(measured, facts);
  return {{"format", measured.format},
          {"kind", std::array{"components", "speed_and_direction", "speed"}.at(
                       static_cast<std::size_t>(measured.kind))},
          {"columns", measured.columns},
          {"rows", measured.rows},
          {"samples", measured.times.size()},
          {"rate", rate_of(measured)},
          {"duration", measured.duration()},
          {"start", measured.first_time.empty() ? Json() : Json(measured.first_time)},
          {"height", or_null(measured.height)},
          {"mean_speed", facts.mean_speed},
          {"mean_scalar_speed", facts.mean_scalar_speed},
          {"mean_vertical", facts.mean_vertical},
          {"direction_deg", directed ? Json(facts.bearing_deg()) : Json()},
          {"heading_deg", directed ? Json(facts.heading * 180 / pi) : Json()},
          {"deviations", {facts.deviations.x, facts.deviations.y, facts.deviations.z}},
          {"turbulence_intensity", or_null(facts.intensity())},
          {"reversed_share", facts.reversed_share},
          {"gust_speed", or_null(facts.gust_speed)},
          {"gust_time", or_null(facts.gust_time)},
          {"peak_speed", facts.peak_speed},
          {"peak_time", facts.peak_time},
          {"repairs", repairs_as_json(measured.repairs)},
          {"assumptions", measured.assumptions},
          {"warnings", all_warnings(measured, facts)}};
}

std::string describe_duration(double seconds) {
  if (seconds < 120) return fmt::format("{:g} s", seconds);
  const bool in_hours = seconds >= 7200;
  return fmt::format("{:.8g} s ({:.1f} {})", seconds, seconds / (in_hours ? 3600 : 60),
                     in_hours ? "hours" : "minutes");
}

std::string describe_direction(const MeasuredWind& measured, const WindFacts& facts) {
  if (measured.kind == Kind::speed) return "not recorded: the wind keeps to wind.heading_deg";
  if (facts.mean_speed == 0) return "none, since the mean wind is zero";
  if (measured.kind == Kind::speed_and_direction) return fmt::format("from {:.1f}°", facts.bearing_deg());
  return fmt::format(
      "toward {:.1f}°, from the file's u axis to its v (from {:.1f}° if u is east and v north)",
      facts.heading * 180 / pi, facts.bearing_deg());
}

void print_as_text(const MeasuredWind& measured, const WindFacts& facts) {
  fmt::print("A wind record ({}), read from the columns {}\n", measured.format,
             fmt::join(measured.columns, ", "));
  const auto [along, across, upward] = facts.deviations;
  const bool all_used = std::ssize(measured.times) == measured.rows;
  Rows rows{
      {"rows", fmt::format("{}{}", measured.rows,
                           all_used ? "" : fmt::format(", of which {} are used", measured.times.size()))},
      {"rate", measured.interval > 1 ? fmt::format("one sample in {:.5g} s", 1 / rate_of(measured))
                                     : fmt::format("{:.5g} Hz", rate_of(measured))},
      {"duration", describe_duration(measured.duration()) +
                       (measured.first_time.empty() ? "" : ", from " + measured.first_time)},
      {"height", measured.height ? fmt::format("{:.4g} m", *measured.height)
                                 : "not given, so a run needs wind.reference_height"},
      {"mean speed", fmt::format("{:.3f} m/s along the mean direction; {:.3f} m/s whatever the direction",
                                 facts.mean_speed, facts.mean_scalar_speed)},
      {"mean direction", describe_direction(measured, facts)},
      {"deviations", fmt::format("{:.3f} m/s along the mean wind, {:.3f} across it, {:.3f} upward", along,
                                 across, upward)}};
  if (const std::optional<double> intensity = facts.intensity())
    rows.push_back({"turbulence intensity", fmt::format("{:.3f}", *intensity)});
  if (facts.gust_speed && facts.gust_time) {
    rows.push_back({"strongest gust", fmt::format("{:.2f} m/s over {:g} s, at {:.1f} s", *facts.gust_speed,
                                                  gust_seconds, *facts.gust_time)});
  }
  rows.push_back(
      {"fastest sample", fmt::format("{:.2f} m/s, at {:.8g} s", facts.peak_speed, facts.peak_time)});
  if (facts.reversed_share > 0)
    rows.push_back({"reversed", fmt::format("{:.3g} % of the samples blow against the mean wind",
                                            100 * facts.reversed_share)});
  for (const std::string& assumption : measured.assumptions) rows.push_back({"assumed", assumption});
  for (const Repair& repair : measured.repairs) rows.push_back({"repaired", repair.description});
  print_table(rows, 2);
  std::ranges::for_each(all_warnings(measured, facts), warn);
}

}  // namespace

void inspect_wind(const Arguments& arguments) {
  if (arguments.config) refuse_wind_record(arguments);
  const MeasuredWind measured = read_measured_wind(arguments.input, wind_settings(arguments).reading);
  const WindFacts facts = facts_of(measured);
  if (arguments.json) return print_json(as_json(measured, facts));
  print_as_text(measured, facts);
}

}  // namespace bough::app
