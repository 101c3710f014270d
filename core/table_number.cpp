#include <algorithm>
#include <array>
#include <charconv>
#include <string>
#include <utility>

#include "core/table.h"
#include "core/text.h"

namespace bough {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::optional<double> parse_plain(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return {};
  return value;
}

// As "12,345,678" is: one to three digits, then groups of three that each follow the same mark.
bool is_grouped(std::string_view digits) {
  if (digits.starts_with('-') || digits.starts_with('+')) digits.remove_prefix(1);
  const std::size_t first_mark = digits.size() % 4;
  if (first_mark == 0 || digits.size() < 5 || digits.front() == '0') return false;
  const char mark = digits[first_mark];
  if (std::string_view(".,' ").find(mark) == nowhere) return false;
  for (std::size_t at = 0; at < digits.size(); ++at) {
    if (at % 4 == first_mark ? digits[at] != mark : !is_digit(digits[at])) return false;
  }
  return true;
}

// The last point or comma, unless it is one of several alike.
std::size_t decimal_place(std::string_view text) {
  const std::size_t last = text.find_last_of(".,");
  return last != nowhere && text.find(text[last]) == last ? last : nowhere;
}

std::string without_typography(std::string_view cell) {
  constexpr std::array<std::pair<std::string_view, char>, 5> plain_forms{
      {{"\u2212", '-'}, {"\u2013", '-'}, {"\u00a0", ' '}, {"\u202f", ' '}, {"\u2019", '\''}}};
  std::string text;
  while (!cell.empty()) {
    const auto* form =
        std::ranges::find_if(plain_forms, [&](const auto& pair) { return cell.starts_with(pair.first); });
    text += form == plain_forms.end() ? cell.front() : form->second;
    cell.remove_prefix(form == plain_forms.end() ? 1 : form->first.size());
  }
  return text;
}

// The mark of a cell such as "1,234", which could be read either way; otherwise zero.
char doubtful_mark(std::string_view cell) {
  if (cell.size() < 5 || (cell[cell.size() - 4] != '.' && cell[cell.size() - 4] != ',')) return 0;
  const char mark = cell[cell.size() - 4];
  if (cell.find(mark) != cell.size() - 4) return 0;
  const bool is_plain = static_cast<unsigned char>(cell.front()) < 0x80;  // spares a copy of most cells
  return (is_plain ? is_grouped(cell) : is_grouped(without_typography(cell))) ? mark : '\0';
}

}  // namespace

void DecimalMarks::note(std::string_view cell) {
  const std::size_t place = decimal_place(cell);
  if (place == nowhere) return;
  bool& proved = cell[place] == '.' ? point : comma;
  proved = proved || (doubtful_mark(cell) == 0 && parse_number(cell).has_value());
}

bool DecimalMarks::leave_in_doubt(std::string_view cell) const {
  const char mark = doubtful_mark(cell);
  return (mark == '.' && comma) || (mark == ',' && (point || !comma));
}

bool DecimalMarks::show_thousands_in(std::string_view cell) const {
  return point != comma && leave_in_doubt(cell);
}

std::string ambiguous_mark(std::string_view cell) {
  return in_quotes(cell) +
         " is ambiguous, as its mark may separate decimals or thousands; save the "
         "table with decimal points and no thousands separators";
}

std::optional<double> parse_number(std::string_view cell) {
  if (const auto value = parse_plain(cell)) return value;

  std::string whole = without_typography(cell);
  std::string fraction;
  if (const std::size_t place = decimal_place(whole); place != nowhere) {
    fraction = '.' + whole.substr(place + 1);
    whole.resize(place);
  }
  if (is_grouped(whole)) std::erase_if(whole, [](char letter) { return !is_digit(letter) && letter != '-'; });
  return parse_plain(whole + fraction);
}

}  // namespace bough
