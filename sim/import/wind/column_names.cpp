#include "sim/import/wind/column_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/table.h"
#include "core/text.h"

namespace bough {
namespace {

// In each of these lists, spaces separate the spellings.
struct Naming {
  std::string_view spellings;
  Quantity quantity;
  int doubt = 0;
};

// The first that a name holds decides. A lone T or Ts is as often a temperature as a time.
constexpr std::array<Naming, 18> namings{{
    {"timestamp datetime time zeit zeitstempel uhrzeit heure hhmm hhmmss yyyymmddhh yyyymmddhhmm aaaammjjhh",
     Quantity::time},
    {"date datum yyyymmdd", Quantity::date},
    {"direction dir wd wdir winddir winddirection drct windrichtung richtung", Quantity::direction},
    {"ux vx x", Quantity::u},
    {"uy vy y", Quantity::v},
    {"uz vz z", Quantity::w},
    {"u uwind uwnd windu", Quantity::u},
    {"v vwind vwnd windv", Quantity::v},
    {"w wwind windw", Quantity::w},
    {"eastward east zonal along streamwise longitudinal", Quantity::u},
    {"northward north meridional cross across lateral spanwise transverse", Quantity::v},
    {"upward vertical vert", Quantity::w},
    {"speed ws wspd wsp spd wspeed windspeed windspd windgeschwindigkeit", Quantity::speed},
    {"up", Quantity::w},
    {"ff", Quantity::speed, 2},
    {"dd", Quantity::direction, 2},
    {"seconds secs sec elapsed epoch unix unixtime utc millis", Quantity::time, 2},
    {"t ts", Quantity::time, 4},
}};

constexpr std::string_view wind_words = "wind velocity vel";
constexpr std::string_view axis_words =
    "x y z east north eastward northward upward vertical vert up along streamwise longitudinal cross across "
    "lateral spanwise transverse";
constexpr std::string_view filler_words = "avg ave mean average smp wvt component comp horizontal stamp of";
constexpr std::string_view other_statistics =
    "std stdev stddev sd sig sigma dev deviation var variance cov max maximum min minimum gust gusts gst "
    "peak highest lowest lull star flag qc diag status sound err error zone unit units quality code";
// A weather station's name for the gust and the lull, a mast's for its two anemometers, or a bearing
// that is not from true north.
constexpr std::string_view extreme_words = "hi high lo low magnetic mag";
constexpr std::string_view other_instruments =
    "batt bat battery volt volts voltage supply temp temperature rh humidity";

constexpr std::string_view height_names =
    "height z zm sensorheight measurementheight anemometerheight windheight mastheight heightagl";

bool is_known_unit(std::string_view text) {
  return unit_size(Dimension::speed, text) || unit_size(Dimension::angle, text) ||
         unit_size(Dimension::time, text);
}

bool only_qualifies(std::string_view text) {
  Words words = words_of(text);
  if (holds(words, other_statistics) || text.find(':') != std::string_view::npos) return true;
  // A number may have any word for its own unit, as in "10 m", "20 Hz" and "90 = E". A factor may not.
  for (std::size_t n = 0; n < words.size(); ++n) {
    if (!is_number(words[n])) continue;
    words[n] = "of";
    if (n + 1 < words.size() && !is_number(words[n + 1])) words[++n] = "of";
  }
  for (const std::string_view allowed :
       {filler_words, axis_words,
        std::string_view("at agl above ground height sensor sonic cup vane anemometer ch channel no")})
    take_out(words, allowed);
  return words.empty();
}

// The words outside its brackets, and within those that hold no unit.
Words split_off_unit(std::string_view name, std::string& unit) {
  std::string rest;
  for (std::size_t open = name.find_first_of("(["); open != std::string_view::npos;
       open = name.find_first_of("([")) {
    const std::size_t close = std::min(name.find_first_of(")]", open), name.size());
    const std::string_view inside = trimmed(name.substr(open + 1, close - open - 1));
    rest.append(name.substr(0, open)).push_back(' ');
    // As in "(m/s, 10 m)".
    for (std::string_view parts = inside; !parts.empty();) {
      const std::size_t length = is_known_unit(parts) ? parts.size() : parts.find_first_of(",;@");
      const std::string_view part = trimmed(parts.substr(0, length));
      if (is_known_unit(part) || (unit.empty() && !only_qualifies(part))) {
        unit = part;
      } else {
        rest.append(part).push_back(' ');
      }
      parts.remove_prefix(std::min(length, parts.size() - 1) + 1);
    }
    name.remove_prefix(std::min(close + 1, name.size()));
  }
  return words_of(rest.append(name));
}

std::optional<ColumnName> as_height(Words words, const std::string& bracketed) {
  const std::string unit = words.size() > 1 ? take_unit(words, Dimension::length) : "";
  if (!is_among(fmt::to_string(fmt::join(words, "")), height_names)) return std::nullopt;
  return ColumnName{Quantity::height, bracketed.empty() ? unit : bracketed};
}

// That in its brackets, or else the one that it takes out of its words.
std::string unit_of(std::string_view name, Words& words, const std::string& bracketed, Dimension dimension) {
  std::string unit = take_unit(words, dimension);
  if (dimension == Dimension::time) return bracketed.empty() ? unit : bracketed;
  if (unit.empty()) unit = take_unknown_unit(words);
  if (has_a_multiplier(name)) return std::string(name);
  if (!bracketed.empty()) return bracketed;
  // Whatever has a slash is a unit, in any script.
  const std::string_view outside = name.substr(0, name.find_first_of("(["));
  const std::size_t slash = outside.find('/');
  if (!unit.empty() || slash == std::string_view::npos) return unit;
  return std::string(trimmed(outside.substr(outside.find_last_of(" _", slash) + 1)));
}

}  // namespace

ColumnName understand_column(std::string_view name) {
  ColumnName column;
  Words words = split_off_unit(name, column.unit);
  if (std::optional<ColumnName> height = as_height(words, column.unit)) return *height;
  // An axis alone is a position, not a wind.
  const bool of_wind = take_out(words, wind_words);
  const bool of_anemometer = take_out(words, "anemo anemometer");
  if (!of_wind && !holds(words, "u v w speed ws")) take_out(words, axis_words);
  const auto* naming =
      std::ranges::find_if(namings, [&](const Naming& n) { return holds(words, n.spellings); });
  if (naming != namings.end()) {
    column = {naming->quantity, column.unit, "", naming->doubt};
    column.is_a_letter = !of_wind && std::ranges::any_of(words, [&](const std::string& word) {
      return is_among(word, "u v w t ts") && is_among(word, naming->spellings);
    });
    take_out(words, naming->spellings);
  }
  column.unit = unit_of(name, words, column.unit, dimension_of(column.quantity));
  // "WS_10min" is a mean, where "WS_2_Min" is the second anemometer's least.
  for (std::size_t n = 1; n < words.size(); ++n) {
    if (words[n] == "min" && is_among(words[n - 1], "10 15 30 60")) words[n] = "minutes";
  }
  if (holds(words, other_statistics) || (column.is_a_letter && holds(words, other_instruments)))
    column.quantity = Quantity::other;
  take_out(words, filler_words);
  Words rest = words;
  const std::optional<double> height = take_height(rest);
  take_out(rest, "at");
  if (height && column.is_a_letter && column.quantity == Quantity::time)
    column.quantity = Quantity::other;  // T2m
  if (naming == namings.end() && (of_wind || of_anemometer) && rest.empty())
    column = {Quantity::speed, column.unit, "", 2};
  take_out(words, "u v w speed date zonal meridional");
  if (column.quantity == Quantity::u || column.quantity == Quantity::v || column.quantity == Quantity::w)
    take_out(words, axis_words);
  column.height = height;
  column.sensor = fmt::to_string(fmt::join(words, ""));
  column.doubt += (column.sensor.empty() ? 0 : 1) + (holds(words, extreme_words) ? 2 : 0);
  return column;
}

std::string bracketed_unit(std::string_view text) {
  std::string unit;
  split_off_unit(text, unit);
  return unit;
}

bool points_downwind(std::string_view name) { return holds(words_of(name), "to toward towards"); }

Dimension dimension_of(Quantity quantity) {
  if (quantity == Quantity::time || quantity == Quantity::date) return Dimension::time;
  if (quantity == Quantity::height) return Dimension::length;
  return quantity == Quantity::direction ? Dimension::angle : Dimension::speed;
}

}  // namespace bough
