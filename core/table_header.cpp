#include <algorithm>
#include <array>
#include <cctype>
#include <string>

#include "core/table.h"
#include "core/text.h"

namespace bough {
namespace {

using Keys = std::vector<std::string>;

constexpr std::size_t longest_header = 65536;  // bytes

// "Start X (m)" gives "startx".
std::string key_of(std::string_view name) {
  std::string key = lower_case(name.substr(0, name.find_first_of("([")));
  std::erase_if(key, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return key;
}

std::string_view bracketed(std::string_view text) {
  const std::size_t open = text.find_first_of("([");
  if (open == std::string_view::npos) return {};
  return trimmed(text.substr(open + 1, text.find_first_of(")]", open) - open - 1));
}

// R respells "radius (mm)" as "radius..mm.".
std::string_view unit_suffix(std::string_view name) {
  constexpr auto units =
      std::to_array<std::string_view>({"m", "cm", "mm", "in", "ft", "m2", "cm2", "mm2", "in2", "ft2"});
  if (name.ends_with('.')) name.remove_suffix(1);
  const std::size_t mark = name.find_last_of("_ ./-");
  if (mark == std::string_view::npos) return {};
  return std::ranges::count(units, lower_case(name.substr(mark + 1))) > 0 ? name.substr(mark + 1) : "";
}

Keys keys_of(std::span<const std::string> names) {
  Keys keys(names.size());
  std::ranges::transform(names, keys.begin(), key_of);
  return keys;
}

// Each name as it stands, and then each without its suffix, so that "radius" is preferred to "radius_mm".
Keys keys_given_by(std::span<const std::string> names) {
  Keys keys = keys_of(names);
  for (const std::string_view name : names) {
    const std::string_view suffix = unit_suffix(name);
    keys.push_back(suffix.empty() ? "" : key_of({name.begin(), suffix.begin()}));
  }
  return keys;
}

Keys keys_of(const TableColumn& column) {
  Cells names;
  if (!column.other_names.empty()) RowScanner(column.other_names, ' ').read_row(names);
  names.emplace(names.begin(), column.name);
  return keys_of(names);
}

// Calls visit(line, number) for the first lines, until it returns true.
template <class Visit>
void search_lines(std::string_view text, const Visit& visit) {
  for (RowScanner lines(text, ','); !lines.done() && lines.line() <= header_search_lines; lines.skip_line()) {
    if (lines.peek_line().size() <= longest_header && visit(lines.peek_line(), lines.line())) return;
  }
}

}  // namespace

Cells split_header(std::string_view line, char separator) {
  // NumPy and CloudCompare write the header as a comment.
  if (!line.starts_with('"')) line.remove_prefix(comment_mark_length(line));
  Cells cells;
  if (!RowScanner(line, separator).read_row(cells)) return {};
  if (separator != ' ') return cells;
  Cells names;
  for (const std::string& cell : cells) {
    const bool is_unit = !names.empty() && (cell.starts_with('(') || cell.starts_with('['));
    if (is_unit) names.back() += ' ' + cell;
    if (!is_unit) names.push_back(cell);
  }
  return names;
}

std::string_view unit_in_name(std::string_view name) {
  return bracketed(name).empty() ? unit_suffix(name) : bracketed(name);
}

std::string_view unit_in_cell(std::string_view cell) {
  return bracketed(cell).empty() ? cell : bracketed(cell);
}

// Of equals it takes the first, but a plain line before a comment, which may only be describing the header.
TableHeader find_header(std::string_view text, std::span<const TableColumn> columns) {
  std::vector<Keys> required;
  for (const TableColumn& column : columns) {
    if (column.required) required.push_back(keys_of(column));
  }
  TableHeader best;
  int best_score = 1;
  search_lines(text, [&](std::string_view line, int number) {
    for (const char separator : {',', ';', '\t', '|', ' '}) {
      Cells names = split_header(line, separator);
      const Keys given = keys_given_by(names);
      const auto matches = static_cast<int>(std::ranges::count_if(required, [&](const Keys& keys) {
        return std::ranges::find_first_of(given, keys) != given.end();
      }));
      const int score = 2 * matches + (comment_mark_length(line) == 0 ? 1 : 0);
      if (score <= best_score) continue;
      best_score = score;
      best = {std::move(names), separator, number, matches};
    }
    return best_score > 2 * std::ssize(required);
  });
  return best;
}

double header_match(std::string_view text, std::span<const TableColumn> columns) {
  const auto required = std::ranges::count_if(columns, &TableColumn::required);
  return find_header(text, columns).matches / static_cast<double>(required);
}

std::vector<int> places_named(std::span<const std::string> cells, const TableColumn& column) {
  const Keys given = keys_given_by(cells);
  const auto width = static_cast<int>(cells.size());
  std::vector<int> places;
  for (const std::string& key : keys_of(column)) {
    for (const int first : {0, width}) {
      for (int place = 0; place < width; ++place) {
        if (given[first + place] == key) places.push_back(place);
      }
      if (!places.empty()) return places;
    }
  }
  return places;
}

// The comma comes last, since between other separators it is a decimal mark.
TableHeader find_row_of_numbers(std::string_view text, int fewest) {
  TableHeader row;
  search_lines(text, [&](std::string_view line, int number) {
    if (comment_mark_length(line) > 0) return false;
    for (const char separator : {';', '\t', '|', ' ', ','}) {
      Cells cells;
      if (!RowScanner(line, separator).read_row(cells)) continue;
      const auto is_whole_cell = [](std::string_view cell) {
        return !cell.ends_with(',') && is_number(cell);
      };
      if (std::ranges::count_if(cells, is_whole_cell) < fewest) continue;
      row = {std::move(cells), separator, number};
      return true;
    }
    return false;
  });
  return row;
}

}  // namespace bough
