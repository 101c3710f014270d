#include "sim/import/wind/timestamp.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstring>
#include <ctime>

#include "core/table.h"

namespace bough {
namespace {

// For strptime, where a space also matches none. Each ? is a dash, a slash, a point or a space.
struct DateSpelling {
  std::string_view pattern;
  const char* swapped = nullptr;  // if the month may as well come first
};
constexpr auto date_spellings = std::to_array<DateSpelling>({{"%Y?%m?%d"},
                                                             {"%d.%m.%y"},
                                                             {"%d.%m.%Y"},
                                                             {"%d?%m?%y", "%m?%d?%y"},
                                                             {"%d?%m?%Y", "%m?%d?%Y"},
                                                             {"%d? %b?%y"},
                                                             {"%d? %b?%Y"},
                                                             {"%d. %b %Y"},
                                                             {"%Y?%b?%d"},
                                                             {"%b?%d, %Y"},
                                                             {"%b?%d?%Y"},
                                                             {"%Y-%j"}});

constexpr auto clock_spellings = std::to_array<const char*>({"%H:%M:%S", "%H:%M"});
constexpr auto compact_clocks = std::to_array<const char*>({"%H", "%H%M", "%H%M%S"});

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
std::size_t digits_at(const char* text) {
  std::size_t count = 0;
  while (is_digit(text[count])) ++count;
  return count;
}

// The day, and where its text ends.
std::optional<int> day_in(const char* text, std::string pattern, char mark, const char*& end) {
  std::ranges::replace(pattern, '?', mark);
  std::tm time{};
  const char* rest = strptime(text, pattern.c_str(), &time);
  const auto date = std::chrono::year(1900 + time.tm_year) / (time.tm_mon + 1) / time.tm_mday;
  if (rest == nullptr || is_digit(*rest) || !date.ok() || date.year() < std::chrono::year(1000))
    return std::nullopt;
  end = rest;
  return static_cast<int>(std::chrono::sys_days(date).time_since_epoch().count());
}

// Gives the rest of the text, or null.
const char* read_date(const char* text, WrittenDate& date) {
  std::tm weekday{};
  if (const char* rest = strptime(text, "%a", &weekday)) text = rest + std::strspn(rest, ", ");
  const char* end = nullptr;
  if (digits_at(text) >= 8) {
    const std::string digits(text, 8);
    date.day_first = date.month_first = day_in(digits.c_str(), "%Y%m%d", ' ', end);
    return end == nullptr ? nullptr : text + 8;
  }
  for (const auto& [pattern, swapped] : date_spellings) {
    for (const char mark : {'-', '/', '.', ' '}) {
      // With spaces that match nothing, a bare number would pass for a date.
      if (mark == ' ' && std::count(text, text + std::strlen(text), ' ') < 2) continue;
      date.day_first = day_in(text, std::string(pattern), mark, end);
      date.month_first = swapped == nullptr ? date.day_first : day_in(text, swapped, mark, end);
      if (end != nullptr) return end;
    }
  }
  return nullptr;
}

// What follows the digits of a clock: AM or PM, a zone's name, which is the same all through a record, and
// its offset.
bool read_clock_ending(std::string words, int hours, Timestamp& stamp) {
  std::erase_if(words, [](char letter) { return letter == ' ' || letter == '.'; });
  // strptime wants "pm" for "p", and two digits in an offset's hours.
  if (words == "a" || words == "p") words += 'm';
  const std::size_t sign = words.find_first_of("+-");
  if (sign != std::string::npos && digits_at(&words[sign + 1]) == 1) words.insert(sign + 1, 1, '0');
  const char* rest = words.c_str();
  std::tm time{};
  if (const char* after = strptime(rest, "%p", &time)) {
    if (hours > 12) return false;
    stamp.seconds += 3600 * (hours % 12 - hours + (std::toupper(*rest) == 'P' ? 12 : 0));
    rest = after;
  }
  while (std::isalpha(static_cast<unsigned char>(*rest)) != 0) ++rest;
  if (*rest != '\0') rest = strptime(rest, "%z", &time);
  stamp.seconds -= static_cast<double>(time.tm_gmtoff);
  return rest != nullptr && *rest == '\0' && std::abs(time.tm_gmtoff) <= 14L * 3600;
}

bool read_clock(char* text, Timestamp& stamp) {
  const std::size_t digits = digits_at(text);
  const bool lacks_hours = !stamp.date && std::strpbrk(text, ".,") == text + digits + 3;
  // strptime has no hour 24, which ends a weather service's day.
  const bool ends_day = std::strncmp(text, "24", 2) == 0 && !lacks_hours;
  if (ends_day) text[0] = text[1] = '0';
  std::tm time{};
  const char* rest = nullptr;
  if (text[digits] != ':') {
    if (digits == 0 || digits > 6 || digits % 2 != 0) return false;
    rest = strptime(text, compact_clocks.at(digits / 2 - 1), &time);
  } else if (lacks_hours) {
    rest = strptime(text, "%M:%S", &time);
    stamp.period = 3600;
  } else {
    for (const char* spelling : clock_spellings)
      rest = rest != nullptr ? rest : strptime(text, spelling, &time);
  }
  if (rest == nullptr) return false;
  stamp.seconds = 3600 * (time.tm_hour + (ends_day ? 24 : 0)) + 60 * time.tm_min + time.tm_sec;
  // LI-COR parts its milliseconds with a colon.
  const bool has_seconds = rest - text > 5 || stamp.period == 3600;
  if (has_seconds && *rest != '\0' && std::strchr(".,:", *rest) != nullptr && is_digit(rest[1])) {
    text[rest - text] = '.';
    double fraction = 0;
    rest = std::from_chars(rest, rest + 1 + digits_at(rest + 1), fraction).ptr;
    stamp.seconds += fraction;
  }
  return *rest == '\0' || read_clock_ending(rest, time.tm_hour, stamp);
}

bool is_named(std::string_view name, std::initializer_list<std::string_view> spellings) {
  return std::ranges::count(spellings, bare_name(name)) > 0;
}

std::optional<int> count_in(std::string_view cell) {
  const double number = parse_number(cell).value_or(-1);
  return number >= 0 && number < 1e4 && number == std::floor(number) ? std::optional(static_cast<int>(number))
                                                                     : std::nullopt;
}

// A table of floats writes 3 as "3.0".
std::string plain(std::string_view cell) {
  const std::optional<int> count = count_in(cell);
  return count ? fmt::format("{:02}", *count) : std::string(cell);
}

}  // namespace

std::optional<Timestamp> TimestampParser::operator()(std::string_view cell) {
  text_ = cell;
  Timestamp stamp;
  std::size_t at = 0;
  if (const std::size_t digits = digits_at(text_.c_str()); digits > 2 || text_[digits] != ':') {
    at = date_text_.size();
    if (at == 0 || !text_.starts_with(date_text_) || (digits < 8 && is_digit(text_[at]))) {
      date_text_.clear();
      const char* end = read_date(text_.c_str(), date_);
      if (end == nullptr) return std::nullopt;
      at = date_text_.assign(text_.c_str(), end).size();
    }
    stamp.date = date_;
    at = text_.find_first_not_of("Tt _,:", at);
    if (at == std::string::npos) return stamp;
  }
  return read_clock(&text_[at], stamp) ? std::optional(stamp) : std::nullopt;
}

std::string TimeParts::date_in(std::span<const std::string> cells) const {
  constexpr int some_leap_year = 2000;
  if (year < 0 && month < 0) return cells[day];
  const std::optional<int> written = year < 0 ? some_leap_year : count_in(cells[year]);
  if (!written) return cells[year] + '?';
  const int full = *written >= 100 ? *written : *written + (*written < 70 ? 2000 : 1900);
  if (month >= 0) return fmt::format("{}-{}-{}", full, plain(cells[month]), plain(cells[day]));
  return fmt::format("{}-{}", full, plain(cells[day]));
}

std::string TimeParts::clock_in(std::span<const std::string> cells) const {
  return fmt::format("{}:{}:{}", plain(cells[hour]), plain(cells[minute]),
                     second < 0 ? "00" : plain(cells[second]));
}

bool names_the_hour(std::string_view name) {
  return is_named(name, {"hour", "hours", "hr", "hh", "hourminute"});
}

TimeParts find_time_parts(const WindHeader& header) {
  TimeParts parts;
  bool day_may_be_a_direction = false;
  for (int place = 0; place < std::ssize(header.columns); ++place) {
    const std::string& name = header.columns[place].name;
    // Elsewhere, "mm" is the month and "min" a minimum.
    const bool follows_the_hour = parts.hour >= 0 && parts.hour == place - 1;
    const auto take = [&](int& part, bool is_it) {
      if (part < 0 && is_it) part = place;
    };
    take(parts.year, is_named(name, {"year", "yr", "yy", "yyyy"}));
    take(parts.month, is_named(name, {"month", "mon", "mo"}) || (!follows_the_hour && name == "MM") ||
                          (name == "mm" && parts.year >= 0 && parts.year == place - 1));
    take(parts.day, is_named(name, {"day", "dy", "dd", "doy", "dayofyear", "jday", "julianday"}));
    take(parts.hour, names_the_hour(name));
    take(parts.minute, is_named(name, {"minute", "minutes", "mn", "mi"}) ||
                           (follows_the_hour && is_named(name, {"mm", "min"})) ||
                           (name == "mm" && parts.month != place));
    take(parts.second, is_named(name, {"second", "seconds", "sec", "secs", "ss"}));
    if (parts.day == place) day_may_be_a_direction = is_named(name, {"dd"});
  }
  if (parts.month < 0 && day_may_be_a_direction) parts.day = -1;
  return parts;
}

}  // namespace bough
