#include "app/inspect_wind.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/common/common.h"
#include "sim/results/facts.h"

namespace bough::app {
namespace {

using Kind = MeasuredWind::Kind;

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
  std::ranges::for_each(record_warnings(measured, facts), warn);
}

}  // namespace

void inspect_wind(const Arguments& arguments) {
  const Input input = given_input(arguments);
  if (arguments.config) input.refuse_wind_record();
  const MeasuredWind measured = read_measured_wind(input.file, input.wind_settings().reading);
  print_as_text(measured, facts_of(measured));
}

}  // namespace bough::app
