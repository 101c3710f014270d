#include "sim/import/wind/measured_wind.h"

#include <fmt/core.h>

#include <algorithm>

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

std::string text_of(const MeasuredWind& measured) {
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
  const std::string text = text_of(measured);
  const WindHeader header = find_wind_header(text, options);
  measured.format = starts_with_kind(text, "toa5") ? campbell_format : header.format;
  if (header.columns.empty() || (header.gives_speed && !header.convincing && header.separator == ' '))
    refuse_unknown(measured, text);
  return read_table(measured, WindNotes(text, header), header, options);
}

}  // namespace bough
