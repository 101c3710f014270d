#include "sim/wind/timestamp.h"

#include <algorithm>
#include <chrono>
#include <string>

#include "core/text.h"

namespace bough {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_letter(char letter) { return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z'); }

// Takes pieces off the front of a text.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  std::size_t digits_ahead() const { return std::ranges::find_if_not(rest_, is_digit) - rest_.begin(); }
  bool at_clock() const { return digits_ahead() > 0 && rest_.substr(digits_ahead()).starts_with(':'); }

  // Any one of `letters`.
  bool take(std::string_view letters) {
    if (done() || letters.find(rest_.front()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }
  void skip(std::string_view letters) {
    while (take(letters)) {
    }
  }
  // Of up to `most` digits; -1 if there is none.
  int number(std::size_t most) {
    const std::size_t count = std::min(digits_ahead(), most);
    int value = 0;
    for (const char digit : rest_.substr(0, count)) value = 10 * value + (digit - '0');
    rest_.remove_prefix(count);
    return count > 0 ? value : -1;
  }
  // The digits after a decimal mark, however many.
  double fraction() {
    const std::string_view digits = rest_.substr(0, digits_ahead());
    double value = 0;
    for (std::size_t n = digits.size(); n-- > 0;) value = (value + (digits[n] - '0')) / 10;
    rest_.remove_prefix(digits.size());
    return value;
  }
  std::string word() {
    const std::size_t length = std::ranges::find_if_not(rest_, is_letter) - rest_.begin();
    std::string letters = lower_case(rest_.substr(0, length));
    rest_.remove_prefix(length);
    return letters;
  }

 private:
  std::string_view rest_;
};

// From 1; 0 if the word starts with none of the names.
template <std::size_t Count>
int place_among(const std::array<std::string_view, Count>& names, std::string_view word) {
  const auto* found = std::ranges::find(names, word.substr(0, 3));
  return found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

int month_named(std::string_view word) {
  return place_among<12>({"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"},
                         word);
}

void skip_weekday(Cursor& cursor) {
  Cursor ahead = cursor;
  if (place_among<7>({"mon", "tue", "wed", "thu", "fri", "sat", "sun"}, ahead.word()) == 0) return;
  ahead.skip(", ");
  cursor = ahead;
}

std::optional<WrittenDate> read_date(Cursor& cursor) {
  const std::size_t leading_digits = cursor.digits_ahead();
  if (leading_digits >= 8)
    return {{cursor.number(4), cursor.number(2), cursor.number(2), DateOrder::month_first}};
  std::array<int, 3> parts{};
  int named_month = -1;
  bool dotted = false;
  for (int n = 0; n < 3; ++n) {
    dotted = (n > 0 && cursor.take(".")) || dotted;
    if (n > 0) cursor.skip("-/, ");
    parts[n] = cursor.number(4);
    if (parts[n] >= 0) continue;
    parts[n] = month_named(cursor.word());
    if (parts[n] == 0 || n == 2 || named_month >= 0) return std::nullopt;
    named_month = n;
  }
  if (leading_digits == 4) return {{parts[0], parts[1], parts[2], DateOrder::month_first}};
  WrittenDate date{parts[2] >= 100 ? parts[2] : parts[2] + (parts[2] < 70 ? 2000 : 1900), parts[0], parts[1]};
  if (dotted || named_month == 1) date.order = DateOrder::day_first;
  if (named_month == 0) date.order = DateOrder::month_first;
  return date;
}

// "+02:00", "-0700" or "+02", in s.
std::optional<int> read_zone_offset(Cursor& cursor) {
  const int sign = cursor.take("+") ? 1 : cursor.take("-") ? -1 : 0;
  if (sign == 0) return 0;
  const int hours = cursor.number(2);
  cursor.take(":");
  const int minutes = std::max(cursor.number(2), 0);
  if (hours < 0 || hours > 14 || minutes > 59) return std::nullopt;
  return sign * (3600 * hours + 60 * minutes);
}

bool read_clock(Cursor& cursor, Timestamp& stamp) {
  const bool separated = cursor.at_clock();
  std::array<int, 3> parts{};
  int count = 0;
  do {
    parts[count] = cursor.number(2);
    if (parts[count++] < 0) return false;
  } while (count < 3 && (separated ? cursor.take(":") : cursor.digits_ahead() > 0));
  const bool has_fraction = cursor.take(".,");
  const double fraction = has_fraction ? cursor.fraction() : 0;
  if (count < 2 || (count == 2 && has_fraction && stamp.date)) return false;
  if (count == 2 && has_fraction) {
    parts = {0, parts[0], parts[1]};
    stamp.period = 3600;
  }
  auto [hours, minutes, seconds] = parts;
  if ((stamp.date && hours > 24) || minutes > 59 || seconds > 60) return false;

  // A zone's name has no offset here: it is the same all through a record.
  cursor.skip(" ");
  std::string word = cursor.word();
  if ((word == "a" || word == "p") && cursor.take(".")) {
    cursor.skip(" ");
    word += cursor.word();
    cursor.take(".");
  }
  if (word == "am" || word == "pm") {
    if (hours > 12) return false;
    hours = hours % 12 + (word == "pm" ? 12 : 0);
    cursor.skip(" ");
    cursor.word();
  }
  const std::optional<int> offset = read_zone_offset(cursor);
  stamp.seconds = 3600 * hours + 60 * minutes + seconds - offset.value_or(0) + fraction;
  return offset.has_value();
}

}  // namespace

WrittenDate WrittenDate::of_day(int since_1970) {
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(since_1970))};
  return {static_cast<int>(date.year()), static_cast<int>(static_cast<unsigned>(date.month())),
          static_cast<int>(static_cast<unsigned>(date.day())), DateOrder::month_first};
}

std::optional<int> WrittenDate::day(DateOrder otherwise) const {
  const bool day_first = (order == DateOrder::automatic ? otherwise : order) == DateOrder::day_first;
  if (first > 31 || second > 31) return std::nullopt;
  const auto date = std::chrono::year(year) / (day_first ? second : first) / (day_first ? first : second);
  if (!date.ok()) return std::nullopt;
  return static_cast<int>(std::chrono::sys_days(date).time_since_epoch().count());
}

std::optional<Timestamp> parse_timestamp(std::string_view text) {
  Cursor cursor(text);
  Timestamp stamp;
  if (!cursor.at_clock()) {
    skip_weekday(cursor);
    stamp.date = read_date(cursor);
    if (!stamp.date || (!stamp.date->day(DateOrder::day_first) && !stamp.date->day(DateOrder::month_first)))
      return std::nullopt;
    cursor.skip("Tt _,");
    if (cursor.done()) return stamp;
  }
  return read_clock(cursor, stamp) && cursor.done() ? std::optional(stamp) : std::nullopt;
}

}  // namespace bough
