#include "sim/import/wind/measured_wind.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "core/error.h"
#include "core/text.h"
#include "sim/import/mtg_sections.h"
#include "sim/import/wind/wind_rows.h"

namespace bough {

namespace {

// Campbell's loggers start a file with its kind: TOA5 for text, and TOB1 to TOB3 for binary.
bool starts_with_kind(std::string_view text, std::string_view kind) {
  if (text.starts_with('"')) text.remove_prefix(1);
  return lower_case(text.substr(0, kind.size())) == kind;
}

bool is_campbell_binary(std::string_view bytes) { return bytes.starts_with("\"TOB"); }

[[noreturn]] void refuse_unknown(const MeasuredWind& measured, std::string_view text) {
  text = trimmed(text);
  measured.refuse(fmt::format(
      "{}; it begins {}. A wind record needs a header with u and v, or speed and direction, above rows of "
      "numbers. For other names or no header, set wind.u_column or wind.speed_column to a name or a number",
      starts_with_kind(text, "toa5") ? "this TOA5 file names no wind, or is cut short in its header"
                                     : "this is not a wind record",
      in_quotes(text.substr(0, text.find('\n')))));
}

// Enough to tell a file's kind by; empty if it is not text.
std::string start_of(const std::filesystem::path& file) {
  const std::string start = first_bytes(file, 1U << 18U);
  try {
    return is_campbell_binary(start) ? "toa5" : as_text(file, start);
  } catch (const InputError&) {
    return starts_with_kind(start, "toa5") ? "toa5" : "";
  }
}

// The mean of their v is then nothing, so they no longer say where the wind came from.
bool are_turned_into_the_wind(const std::vector<Vec3>& velocities) {
  Vec3 sum;
  for (const Vec3& velocity : velocities) {
    if (!std::isnan(velocity.x + velocity.y)) sum += {velocity.x, velocity.y, 0};
  }
  return std::abs(sum.y) <= 0.01 * sum.x;
}

MeasuredWind read_table(MeasuredWind measured, const WindNotes& notes, const WindHeader& header,
                        WindOptions options) {
  const MeasuredWind unread = measured;
  const WindColumns columns = choose_columns(header, options, measured);
  const WindRows rows = read_rows(notes, header, columns, options, measured);
  const auto direction =
      std::ranges::find(header.columns, Quantity::direction,
                        [](const WindHeader::Column& column) { return column.meaning.quantity; });
  if (columns.u >= 0 && options.u_column.empty() && options.v_column.empty() &&
      direction != header.columns.end() && are_turned_into_the_wind(rows.velocities)) {
    options.direction_column = direction->name;
    if (columns.w >= 0) options.w_column = header.columns[columns.w].name;
    return read_table(unread, notes, header, options);
  }
  put_in_order(rows, read_times(rows, header, columns, options, measured), measured);
  return measured;
}

}  // namespace

std::string text_of_record(const MeasuredWind& measured) {
  const std::string bytes = read_bytes(measured.file, most_wind_bytes);
  if (is_campbell_binary(bytes))
    measured.refuse("this is a Campbell logger's binary table. Convert it to TOA5, as CardConvert does");
  std::string text = as_text(measured.file, bytes);
  if (trimmed(text).empty()) measured.refuse("the file is empty");
  int lines = 0;
  for (std::size_t at = text.find('\n'); at != std::string::npos; at = text.find('\n', at + 1)) ++lines;
  if (lines > most_wind_rows) {
    measured.refuse(fmt::format("it has {} lines, but the limit is {}. Cut out the stretch to simulate",
                                lines, most_wind_rows));
  }
  return text;
}

void MeasuredWind::refuse(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", file.string(), cause));
}

void MeasuredWind::refuse_line(int line, std::string_view cause) const {
  refuse(fmt::format("line {}: {}", line, cause));
}

bool looks_like_measured_wind(const std::filesystem::path& file, const WindOptions& options) {
  const std::string text = start_of(file);
  if (starts_with_kind(text, "toa5")) return true;
  if (is_mtg(text)) return false;  // whose classes and features have names such as U and V
  // One wind's name among other columns is too little, unless the user has said how to read them.
  const WindHeader header = find_wind_header(text, options);
  const bool described = options.sample_rate || !options.u_column.empty() || !options.speed_column.empty();
  return header.convincing && (header.quantities > 1 || header.columns.size() == 1 || described);
}

std::optional<std::string> lack_as_measured_wind(const std::filesystem::path& file) {
  const WindHeader header = find_wind_header(start_of(file), {});
  if (header.columns.empty() || (header.gives_speed && !header.convincing)) return std::nullopt;
  return fmt::format("line {} names {}", header.line,
                     header.gives_speed ? "a speed but no time. Set wind.time_column or wind.sample_rate"
                                        : "a time but no speed. Set wind.speed_column or wind.u_column");
}

MeasuredWind read_measured_wind(const std::filesystem::path& file, const WindOptions& options) {
  MeasuredWind measured{.file = file};
  const std::string text = text_of_record(measured);
  const WindHeader header = find_wind_header(text, options);
  measured.format = starts_with_kind(text, "toa5") ? campbell_format : header.format;
  if (header.columns.empty() || (header.gives_speed && !header.convincing && header.separator == ' '))
    refuse_unknown(measured, text);
  return read_table(measured, WindNotes(text, header), header, options);
}

namespace {

constexpr double calm = 1e-9;  // m/s; a smaller mean has no direction

double horizontal_speed(const Vec3& velocity) { return std::sqrt(square(velocity.x) + square(velocity.y)); }

void find_gust(std::span<const double> times, std::span<const Vec3> velocities, double interval,
               WindFacts& facts) {
  if (interval > gust_seconds) return;
  const auto count = static_cast<std::size_t>(std::lround(gust_seconds / max(interval, 1e-6)));
  double sum = 0;
  for (std::size_t n = 0; n < times.size(); ++n) {
    sum += horizontal_speed(velocities[n]) - (n >= count ? horizontal_speed(velocities[n - count]) : 0);
    if (n + 1 < count) continue;
    const double start = times[n + 1 - count];
    const double mean = sum / static_cast<double>(count);
    if (times[n] - start > 1.5 * gust_seconds || mean <= facts.gust_speed.value_or(-1)) continue;
    facts.gust_speed = mean;
    facts.gust_time = (start + times[n]) / 2;
  }
}

WindFacts facts_of(std::span<const double> times, std::span<const Vec3> velocities, double interval) {
  const auto count = static_cast<double>(times.size());
  Vec3 sum;
  for (const Vec3& velocity : velocities) sum += velocity;
  const Vec3 mean = sum / count;

  WindFacts facts{.mean_vertical = mean.z};
  if (horizontal_speed(mean) > calm) {
    facts.mean_speed = horizontal_speed(mean);
    facts.heading = std::atan2(mean.y, mean.x);
  }
  const auto to_mean_wind = Yaw<double>::by(-facts.heading);
  Vec3 squares;
  for (std::size_t n = 0; n < times.size(); ++n) {
    const Vec3 gust = to_mean_wind(velocities[n] - mean);
    squares += Vec3{square(gust.x), square(gust.y), square(gust.z)};
    facts.reversed_share += to_mean_wind(velocities[n]).x < -calm ? 1 : 0;
    const double speed = horizontal_speed(velocities[n]);
    facts.mean_scalar_speed += speed;
    if (speed <= facts.peak_speed) continue;
    facts.peak_speed = speed;
    facts.peak_time = times[n];
  }
  facts.reversed_share /= count;
  facts.mean_scalar_speed /= count;
  for (int c = 0; c < 3; ++c) facts.deviations[c] = std::sqrt(squares[c] / count);
  find_gust(times, velocities, interval, facts);
  return facts;
}

}  // namespace

std::optional<double> WindFacts::intensity() const {
  return mean_speed > 0 ? std::optional(deviations.x / mean_speed) : std::nullopt;
}

double WindFacts::bearing_deg() const { return std::fmod(630 - heading * 180 / pi, 360); }

// Over the stretches with no gap, which is exact even where the file rounds its times.
double rate_of(const MeasuredWind& measured) {
  double covered = measured.duration();
  for (const MeasuredWind::Gap& gap : measured.gaps) covered -= gap.length;
  const auto steps = static_cast<double>(measured.times.size() - 1 - measured.gaps.size());
  return steps > 0 ? steps / covered : 1 / measured.interval;
}

SampleRange samples_between(const MeasuredWind& measured, double start, double end) {
  const std::vector<double>& times = measured.times;
  const auto first = std::ranges::upper_bound(times, max(start, 0.0)) - 1;
  const auto last = std::min(std::ranges::lower_bound(times, end), times.end() - 1);
  return {static_cast<std::size_t>(first - times.begin()),
          static_cast<std::size_t>(std::max(last, first) - first) + 1};
}

WindFacts facts_of(const MeasuredWind& measured) {
  return facts_of(measured.times, measured.velocities, measured.interval);
}

WindFacts facts_between(const MeasuredWind& measured, double start, double end) {
  constexpr std::size_t enough = 50;
  const auto [first, count] = samples_between(measured, start, end);
  if (count >= enough || count < 2 || measured.interval <= 1)
    return facts_of(std::span(measured.times).subspan(first, count),
                    std::span(measured.velocities).subspan(first, count), measured.interval);
  const double step = (min(end, measured.duration()) - start) / enough;
  std::vector<double> times(enough);
  std::vector<Vec3> velocities(enough);
  for (std::size_t n = 0; n < enough; ++n) {
    times[n] = start + (static_cast<double>(n) + 0.5) * step;
    const std::size_t before = samples_between(measured, times[n], times[n]).first;
    const double share =
        (times[n] - measured.times[before]) / (measured.times[before + 1] - measured.times[before]);
    velocities[n] = (1 - share) * measured.velocities[before] + share * measured.velocities[before + 1];
  }
  return facts_of(times, velocities, measured.interval);
}

std::optional<MeasuredWind::Gap> long_gap_between(const MeasuredWind& measured, double start, double end) {
  std::optional<MeasuredWind::Gap> longest;
  double length = max(gust_seconds, 3 * measured.interval);
  for (const MeasuredWind::Gap& gap : measured.gaps) {
    if (gap.length <= length || gap.start >= end || gap.start + gap.length <= start) continue;
    longest = gap;
    length = gap.length;
  }
  return longest;
}

std::vector<std::string> warnings_about(const MeasuredWind& measured, const WindFacts& facts) {
  std::vector<std::string> warnings = measured.warnings;
  if (const double used = static_cast<double>(measured.times.size()) / measured.rows; used < 0.9)
    warnings.push_back(
        fmt::format("only {} of its {} rows can be used", measured.times.size(), measured.rows));
  const double spread = std::hypot(facts.deviations.x, facts.deviations.y);
  if (measured.interval <= 1 && facts.peak_speed > facts.mean_speed + 8 * spread + 1) {
    warnings.push_back(fmt::format(
        "{:.3g} m/s at {:g} s is far above the rest. If it is a fault of the sensor, replace it with NAN",
        facts.peak_speed, facts.peak_time));
  }
  if (std::abs(facts.mean_vertical) > 0.2 * facts.mean_scalar_speed + 0.1) {
    warnings.push_back(
        fmt::format("the mean vertical wind is {:.2g} m/s. It is used as measured, so check that the "
                    "anemometer was level",
                    facts.mean_vertical));
  }
  return warnings;
}

}  // namespace bough
