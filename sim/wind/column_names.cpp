#include "sim/wind/column_names.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <span>
#include <vector>

#include "core/text.h"
#include "core/vec3.h"

namespace bough {
namespace {

using Words = std::vector<std::string>;

// In each of these lists, spaces separate the spellings.
struct Unit {
  std::string_view spellings;
  double size;
};

// A spelling leaves out "per".
constexpr std::array<Unit, 7> speed_units{{
    {"ms ms1 mps msec msec1 msecond meterssecond metressecond metersecond metresecond meterssec metressec",
     1},
    {"kmh kmh1 kph kmph kmhr kmhour kilometershour kilometreshour kilometerhour kilometrehour", 1 / 3.6},
    {"kt kts kn knot knots", 1852.0 / 3600},
    {"mph mih mihr mihour milesh mileshr mileshour milehour", 0.44704},
    {"cms cms1 cmsec cmsecond", 0.01},
    {"mms mms1 mmsec mmsecond", 0.001},
    {"fts fts1 fps ftsec ftsecond feets feetsec feetsecond", 0.3048},
}};

// In the name of a speed these are a unit, or a part of one, that is not known.
constexpr std::string_view unknown_unit_words = "per bft beaufort km mi miles fpm hz rpm mv pulses counts";

constexpr std::array<Unit, 2> angle_units{{
    {"deg degs degree degrees degt degn degtrue degreestrue degreetrue degreesnorth", pi / 180},
    {"rad rads radian radians", 1},
}};

constexpr std::array<Unit, 7> time_units{{
    {"s sec secs second seconds", 1},
    {"ms msec msecs millis millisec millisecs millisecond milliseconds", 1e-3},
    {"us usec micros microsec microsecs microsecond microseconds", 1e-6},
    {"ns nsec nanosec nanosecond nanoseconds", 1e-9},
    {"min mins minute minutes", 60},
    {"h hr hrs hour hours", 3600},
    {"d day days", 86400},
}};

struct Naming {
  std::string_view spellings;
  Quantity quantity;
  int doubt = 0;
};

// The first that a name holds decides. A lone T or Ts is as often a temperature as a time.
constexpr std::array<Naming, 18> namings{{
    {"timestamp datetime time zeit zeitstempel uhrzeit heure hhmm hhmmss", Quantity::time},
    {"date datum", Quantity::date},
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
    "peak highest lowest lull star flag qc diag status sound err error zone";
// A weather station's name for the gust and the lull, or a mast's for its two anemometers.
constexpr std::string_view extreme_words = "hi high lo low";
constexpr std::string_view other_instruments =
    "batt bat battery volt volts voltage supply temp temperature rh humidity";

bool is_among(std::string_view word, std::string_view spellings) {
  if (word.empty()) return false;
  for (std::size_t at = spellings.find(word); at != std::string_view::npos;
       at = spellings.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || spellings[at - 1] == ' ') && (end == spellings.size() || spellings[end] == ' '))
      return true;
  }
  return false;
}

bool holds(const Words& words, std::string_view spellings) {
  return std::ranges::any_of(words, [&](const std::string& word) { return is_among(word, spellings); });
}

bool take_out(Words& words, std::string_view spellings) {
  return std::erase_if(words, [&](const std::string& word) { return is_among(word, spellings); }) > 0;
}

// "WindSpeed_10m" gives wind, speed, 10 and m.
Words words_of(std::string_view name) {
  Words words;
  unsigned char before = ' ';
  for (const unsigned char letter : name) {
    const bool starts = std::isalnum(before) == 0 ||
                        (std::isdigit(before) == 0) != (std::isdigit(letter) == 0) ||
                        (std::islower(before) != 0 && std::isupper(letter) != 0);
    before = letter;
    if (std::isalnum(letter) == 0) continue;
    if (starts) words.emplace_back();
    words.back() += static_cast<char>(std::tolower(letter));
  }
  return words;
}

std::string joined(const Words& words) {
  std::string text;
  for (const std::string& word : words) text += word;
  return text;
}

std::optional<double> size_among(std::span<const Unit> units, std::string_view unit) {
  Words words = words_of(unit);
  take_out(words, "per");
  const std::string key = joined(words);
  const auto found = std::ranges::find_if(units, [&](const Unit& u) { return is_among(key, u.spellings); });
  return found == units.end() ? std::nullopt : std::optional(found->size);
}

// A unit within a name may be several words, as "km/h" and "km per h" are.
std::string take_unit(Words& words, std::span<const Unit> units) {
  for (const int length : {3, 2, 1}) {
    for (auto first = words.begin(); words.end() - first >= length; ++first) {
      std::string unit = *first;
      for (auto word = first + 1; word != first + length; ++word) unit += ' ' + *word;
      if (!size_among(units, unit)) continue;
      words.erase(first, first + length);
      return unit;
    }
  }
  return "";
}

std::string take_unknown_unit(Words& words) {
  auto found = words.begin();
  // After a number it is a rate or a height, as in "Ux_20Hz".
  for (bool follows_a_number = false; found != words.end(); ++found) {
    if (!follows_a_number && is_among(*found, unknown_unit_words)) break;
    follows_a_number = std::isdigit(static_cast<unsigned char>(found->front())) != 0;
  }
  if (found == words.end()) return "";
  const auto first = *found == "per" && found != words.begin() ? found - 1 : found;
  std::string unit = *first;
  for (auto word = first + 1; word != words.end(); ++word) unit += ' ' + *word;
  words.erase(first, words.end());
  return unit;
}

bool is_unit(std::string_view text) {
  return speed_unit_size(text) || angle_unit_size(text) || time_unit_size(text);
}

// Brackets hold the unit, or else more of the name, as in "Speed (10 m)" and "Speed (max)".
Words split_off_brackets(std::string_view name, std::string& unit) {
  std::string rest;
  for (std::size_t open = name.find_first_of("(["); open != std::string_view::npos;
       open = name.find_first_of("([")) {
    const std::size_t close = std::min(name.find_first_of(")]", open), name.size());
    const std::string_view inside = trimmed(name.substr(open + 1, close - open - 1));
    const Words words = words_of(inside);
    const bool qualifies = inside.find_first_of("0123456789") != std::string_view::npos ||
                           holds(words, other_statistics) || holds(words, filler_words) ||
                           holds(words, axis_words);
    rest.append(name.substr(0, open)).push_back(' ');
    if (is_unit(inside) || (!qualifies && unit.empty())) {
      unit = inside;
    } else {
      rest.append(inside).push_back(' ');
    }
    name.remove_prefix(std::min(close + 1, name.size()));
  }
  return words_of(rest.append(name));
}

std::span<const Unit> units_of(Quantity quantity) {
  if (quantity == Quantity::time || quantity == Quantity::date) return time_units;
  return quantity == Quantity::direction ? std::span<const Unit>(angle_units) : speed_units;
}

}  // namespace

ColumnName understand_column(std::string_view name) {
  ColumnName column;
  Words words = split_off_brackets(name, column.unit);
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
  const bool is_clock = column.quantity == Quantity::time || column.quantity == Quantity::date;
  std::string unit = take_unit(words, units_of(column.quantity));
  if (unit.empty() && !is_clock) unit = take_unknown_unit(words);
  if (column.unit.empty()) column.unit = unit;
  if (holds(words, other_statistics) || (column.is_a_letter && holds(words, other_instruments)))
    column.quantity = Quantity::other;
  take_out(words, filler_words);
  if (naming == namings.end() && (of_wind || of_anemometer) && words.empty())
    column = {Quantity::speed, column.unit, "", 2};
  take_out(words, "u v w speed date zonal meridional");
  if (column.quantity == Quantity::u || column.quantity == Quantity::v || column.quantity == Quantity::w)
    take_out(words, axis_words);
  column.sensor = joined(words);
  column.doubt += (column.sensor.empty() ? 0 : 1) + (holds(words, extreme_words) ? 2 : 0);
  return column;
}

bool points_downwind(std::string_view name) { return holds(words_of(name), "to toward towards"); }

std::string bare_name(std::string_view name) {
  return joined(words_of(name.substr(0, name.find_first_of("(["))));
}

std::string speed_unit_within(std::string_view title) {
  Words words = words_of(title);
  return take_unit(words, speed_units);
}

std::optional<double> speed_unit_size(std::string_view unit) { return size_among(speed_units, unit); }

std::optional<double> angle_unit_size(std::string_view unit) {
  const bool degree_sign = unit.starts_with("°") || unit.starts_with("º");
  return size_among(angle_units, degree_sign ? "deg" : unit);
}

std::optional<double> time_unit_size(std::string_view unit) {
  unit = unit.substr(0, lower_case(unit).find(" since "));
  return size_among(time_units, unit == "µs" || unit == "μs" ? "us" : unit);
}

std::string_view symbol_of(SpeedUnit unit) {
  return std::array{"", "m/s", "km/h", "knots", "mph", "cm/s", "ft/s"}.at(static_cast<std::size_t>(unit));
}

std::string_view symbol_of(AngleUnit unit) {
  return std::array{"", "degrees", "radians"}.at(static_cast<std::size_t>(unit));
}

std::string_view symbol_of(TimeUnit unit) {
  return std::array{"", "s", "ms", "min", "h", "days"}.at(static_cast<std::size_t>(unit));
}

std::optional<double> compass_bearing(std::string_view point) {
  constexpr std::array<std::string_view, 16> points{"n", "nne", "ne", "ene", "e", "ese", "se", "sse",
                                                    "s", "ssw", "sw", "wsw", "w", "wnw", "nw", "nnw"};
  const auto* found = std::ranges::find(points, lower_case(point));
  if (found == points.end()) return std::nullopt;
  return static_cast<double>(found - points.begin()) * pi / 8;
}

}  // namespace bough
