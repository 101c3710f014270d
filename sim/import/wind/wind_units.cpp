#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "core/table.h"
#include "core/text.h"
#include "core/units.h"
#include "core/vec3.h"
#include "sim/import/wind/column_names.h"

namespace bough {
namespace {

struct Unit {
  Dimension dimension;
  std::string_view spellings;  // with spaces between; each leaves out "per" and powers of one
  double size;
};

constexpr auto known_units = std::to_array<Unit>({
    {Dimension::speed,
     "ms mps msec msecond meterssecond metressecond metersecond metresecond meterssec metressec si", 1},
    {Dimension::speed,
     "kmh kmu kph kmph kmhr kmhour kilometershour kilometreshour kilometerhour kilometrehour", 1 / 3.6},
    {Dimension::speed, "kt kts kn knot knots knoten knopen noeuds nudos nodi", 1852.0 / 3600},
    {Dimension::speed, "mph mih mihr mihour milesh mileshr mileshour milehour", 0.44704},
    {Dimension::speed, "dms dmsec", 0.1},
    {Dimension::speed, "cms cmsec cmsecond", 0.01},
    {Dimension::speed, "mms mmsec mmsecond", 0.001},
    {Dimension::speed, "fts fps ftsec ftsecond feets feetsec feetsecond", metres_per_foot},
    {Dimension::angle, "deg degs degree degrees degt degn grad graden degres", pi / 180},
    {Dimension::angle, "rad rads radian radians", 1},
    {Dimension::time, "s sec secs second seconds", 1},
    {Dimension::time, "ms msec msecs millis millisec millisecs millisecond milliseconds", 1e-3},
    {Dimension::time, "us usec micros microsec microsecs microsecond microseconds", 1e-6},
    {Dimension::time, "ns nsec nanosec nanosecond nanoseconds", 1e-9},
    {Dimension::time, "min mins minute minutes", 60},
    {Dimension::time, "h hr hrs hour hours", 3600},
    {Dimension::time, "d day days", 86400},
    {Dimension::length, "m meter meters metre metres", 1},
    {Dimension::length, "cm", 0.01},
    {Dimension::length, "ft foot feet", metres_per_foot},
});

// No speed has a factor of ten: "10 m s" is likelier a height, or a south boom.
constexpr auto factors = std::to_array<Unit>({{Dimension::speed, "0.1 110 tenth tenths", 0.1},
                                              {Dimension::speed, "0.01 1100 hundredth hundredths", 0.01},
                                              {Dimension::angle, "0.1 110 tenth tenths", 0.1},
                                              {Dimension::angle, "10 10s ten tens", 10}});

std::optional<double> size_among(std::span<const Unit> units, Dimension dimension,
                                 std::span<const std::string> words) {
  const std::string key = fmt::to_string(fmt::join(words, ""));
  const auto found = std::ranges::find_if(
      units, [&](const Unit& unit) { return unit.dimension == dimension && is_among(key, unit.spellings); });
  return found == units.end() ? std::nullopt : std::optional(found->size);
}

std::optional<double> size_of(Dimension dimension, std::span<const std::string> all) {
  for (std::size_t in_factor = 0; in_factor < std::min<std::size_t>(all.size(), 3); ++in_factor) {
    const std::optional<double> factor =
        in_factor == 0 ? 1 : size_among(factors, dimension, all.first(in_factor));
    if (!factor) continue;
    Words words(all.begin() + static_cast<int>(in_factor), all.end());
    take_out(words, dimension == Dimension::angle ? "of a from north n true t" : "of a per 1");
    if (const std::optional<double> size = size_among(known_units, dimension, words)) return *factor * *size;
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> unit_size(Dimension dimension, std::string_view unit) {
  std::string text(unit.substr(0, lower_case(unit).find(" since ")));
  for (const auto& [sign, word] :
       {std::pair{"°", " deg "}, {"º", " deg "}, {"µ", "u"}, {"μ", "u"}, {"км/ч", "km/h"}, {"м/с", "m/s"}}) {
    if (const std::size_t at = text.find(sign); at != std::string::npos)
      text.replace(at, std::string_view(sign).size(), word);
  }
  Words words = words_of(text);
  if (words.size() > 1 && words.front() == "in") words.erase(words.begin());
  return size_of(dimension, words);
}

std::string take_unit(Words& words, Dimension dimension) {
  constexpr std::ptrdiff_t longest = 6;  // "tenths of a metre per second"
  for (auto first = words.begin(); first != words.end(); ++first) {
    // These may lie within a unit, but start none.
    if (is_among(*first, "of a per from north n true t si") ||
        (*first == "1" && (first + 1 == words.end() || !first[1].starts_with("10"))))
      continue;
    for (auto last = first + 1; last <= first + std::min(longest, words.end() - first); ++last) {
      if (!size_of(dimension, {first, last})) continue;
      std::string unit = fmt::to_string(fmt::join(first, last, " "));
      words.erase(first, last);
      return unit;
    }
  }
  return "";
}

std::string take_unknown_unit(Words& words) {
  constexpr std::string_view parts =
      "per bft beaufort km kmd mi miles fpm hz rpm mv pulses counts tens tenths hundredths";
  auto found = words.begin();
  // After a number it is a rate or a height, as in "Ux_20Hz".
  for (bool follows_a_number = false; found != words.end(); ++found) {
    if (!follows_a_number && is_among(*found, parts)) break;
    follows_a_number = is_number(*found);
  }
  if (found == words.end()) return "";
  const auto first = *found == "per" && found != words.begin() ? found - 1 : found;
  std::string unit = fmt::to_string(fmt::join(first, words.end(), " "));
  words.erase(first, words.end());
  return unit;
}

bool has_a_multiplier(std::string_view text) {
  const Words words = words_of(text);
  const auto is_one = [](const std::string& word, const std::string& next) {
    return is_among(word, "x by times factor") && is_among(next, "10 100 0.1 0.01");
  };
  const auto found = std::ranges::adjacent_find(words, is_one);
  // Not the x component at 10 m.
  return found != words.end() &&
         (found + 2 == words.end() || !size_among(known_units, Dimension::length, {found + 2, 1}));
}

std::optional<double> take_height(Words& words) {
  for (auto number = words.begin(); words.end() - number > 1; ++number) {
    const double height = parse_number(*number).value_or(0) *
                          size_among(known_units, Dimension::length, {number + 1, 1}).value_or(0);
    // Not the start of "0.1 m/s" or "10 m per second".
    if (!is_a_height(height) || (number + 2 != words.end() && is_among(number[2], "s sec per"))) continue;
    words.erase(number, number + 2);
    return height;
  }
  return std::nullopt;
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
