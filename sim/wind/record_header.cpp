#include "sim/wind/record_header.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "core/table_header.h"
#include "core/table_number.h"
#include "core/table_rows.h"
#include "core/text.h"

namespace bough {
namespace {

using Cells = std::vector<std::string_view>;
using Column = RecordHeader::Column;

constexpr std::size_t longest_header = 65536;  // bytes
constexpr int most_unit_rows = 3;

// A number, or a date or a time.
bool is_data(std::string_view cell) {
  return is_number(cell) || (cell.size() > 4 && std::isdigit(static_cast<unsigned char>(cell[0])) != 0 &&
                             cell.find(':') != std::string_view::npos);
}

// A tree's table has directions and axes too, and an MTG file relates classes such as U and V by + and <.
bool belongs_to_a_tree(const Column& column) {
  const std::string name = lower_case(column.name);
  return name == "+" || name == "<" || name.find("radius") != std::string::npos ||
         name.find("parent") != std::string::npos;
}

RecordHeader header_on(std::string_view line, char separator, int number) {
  RecordHeader header{.separator = separator, .line = number};
  const Cells names = split_header(line, separator);
  if (std::ranges::any_of(names, is_number)) return header;
  header.width = names.size();
  for (const std::string_view name : std::span(names).first(width_without_trailing_blanks(names)))
    header.columns.push_back({std::string(name), understand_column(name)});
  return header;
}

// How many of a wind's quantities the columns name, if those are enough to give a speed.
int quantities_named(const std::vector<Column>& columns, const RecordOptions& options) {
  std::set<Quantity> found;
  for (const auto& [name, meaning, first_cell] : columns) {
    found.insert(meaning.quantity);
    if (!options.u_column.empty() && same_name(name, options.u_column)) found.insert(Quantity::u);
    if (!options.speed_column.empty() && same_name(name, options.speed_column)) found.insert(Quantity::speed);
  }
  found.erase(Quantity::other);
  const bool gives_speed = found.contains(Quantity::u) || found.contains(Quantity::speed) ||
                           (found.contains(Quantity::v) && found.contains(Quantity::direction));
  return gives_speed ? static_cast<int>(found.size()) : 0;
}

void take_units(const Cells& cells, std::vector<Column>& columns) {
  for (std::size_t n = 0; n < std::min(cells.size(), columns.size()); ++n) {
    const std::string_view unit = unit_in_cell(cells[n]);
    if (!says_missing(unit)) columns[n].meaning.unit = unit;
  }
}

// A buoy's file has both its names and its units as comments.
void take_units_from_comment(std::string_view line, RecordHeader& header) {
  const Cells cells = split_header(line, header.separator);
  const auto is_speed_unit = [](std::string_view cell) { return speed_unit_size(cell).has_value(); };
  if (cells.size() == header.columns.size() && std::ranges::any_of(cells, is_speed_unit))
    take_units(cells, header.columns);
}

// Reads on from the header to the first row of data. Returns whether that has the header's shape.
bool read_to_data(RowScanner rows, RecordHeader& header) {
  Cells cells;
  for (int unit_rows = 0; !rows.done() && unit_rows <= most_unit_rows;) {
    header.first_data_line = rows.line();
    const std::string_view line = rows.peek_line();
    if (holds_no_data(line)) {
      if (rows.line() == header.line + 1) take_units_from_comment(line, header);
      rows.skip_line();
      continue;
    }
    if (!rows.read_row(cells)) return false;
    if (std::ranges::any_of(cells, is_data)) {
      header.has_row_names = starts_with_row_name(line, cells, header.width);
      if (header.has_row_names) cells.erase(cells.begin());
      for (std::size_t n = 0; n < std::min(cells.size(), header.columns.size()); ++n)
        header.columns[n].first_cell = cells[n];
      return !width_fault(cells, header.names());
    }
    if (cells.size() == 1 && header.columns.size() > 1) return false;
    if (unit_rows++ == 0) take_units(cells, header.columns);
  }
  header.first_data_line = rows.line();
  return false;
}

// How well a line does as the header, given the text after it; 0 if it cannot be one.
int score_as_header(RecordHeader& header, std::string_view rest, const RecordOptions& options) {
  header.quantities = quantities_named(header.columns, options);
  if (header.quantities == 0 || std::ranges::any_of(header.columns, belongs_to_a_tree)) return 0;
  const bool fits = read_to_data(RowScanner(rest, header.separator, header.line + 1), header);
  header.convincing = fits || (header.quantities > 1 && header.separator != ' ');
  return header.quantities + (fits ? 10 : 0) + (header.convincing ? 10 : 0);
}

RecordHeader find_named_header(std::string_view text, const RecordOptions& options) {
  constexpr int lines_past_a_title = 20;  // a small table of settings may stand above the real one
  RecordHeader best;
  int best_score = 0;
  for (RowScanner lines(text, ','); !lines.done() && lines.line() <= header_search_lines; lines.skip_line()) {
    const std::string_view line = lines.peek_line();
    const int number = lines.line();
    if (best.convincing && number > best.first_data_line + lines_past_a_title) break;
    if (line.size() > longest_header) continue;
    const std::string_view rest =
        text.substr(std::min<std::size_t>(line.end() - text.begin() + 1, text.size()));
    for (const char separator : {';', '\t', '|', ',', ' '}) {
      RecordHeader header = header_on(line, separator, number);
      const int score = score_as_header(header, rest, options);
      // Of equals the later is taken if no data lie between, since the earlier is then a title.
      const bool follows_a_title = number > best.line && number <= best.first_data_line;
      if (score < best_score + (follows_a_title ? 0 : 1)) continue;
      best_score = score;
      best = std::move(header);
    }
  }
  return best;
}

RecordHeader numbered_header(std::string_view text) {
  const TableHeader row = find_row_of_numbers(text, 1);
  RecordHeader header{.separator = row.separator, .line = row.line, .first_data_line = row.line};
  header.convincing = !row.cells.empty();
  header.width = row.cells.size();
  for (std::size_t n = 1; n <= width_without_trailing_blanks(row.cells); ++n)
    header.columns.push_back({fmt::to_string(n)});
  return header;
}

}  // namespace

Cells RecordHeader::names() const {
  Cells cells(width);
  std::ranges::transform(columns, cells.begin(), &Column::name);
  return cells;
}

bool same_name(std::string_view name, std::string_view wanted) {
  const auto bare = [](std::string_view text) { return trimmed(text.substr(0, text.find_first_of("(["))); };
  return lower_case(name) == lower_case(wanted) || lower_case(bare(name)) == lower_case(wanted);
}

bool says_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 18> words{"",     "nan", "-nan", "na",      "n/a", "null",
                                                   "none", "inf", "-inf", "missing", "m",   "mm",
                                                   "?",    "-",   "--",   "---",     "–",   "—"};
  // The errors of a spreadsheet start with #.
  if (cell.starts_with('#')) return true;
  return cell.size() < 8 && std::ranges::count(words, lower_case(cell)) > 0;
}

RecordHeader find_record_header(std::string_view text, const RecordOptions& options) {
  RecordHeader header = find_named_header(text, options);
  const bool by_number = is_number(options.u_column) || is_number(options.speed_column);
  return by_number && !header.convincing ? numbered_header(text) : header;
}

}  // namespace bough
