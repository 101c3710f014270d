#include "core/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <utility>

#include "core/error.h"
#include "core/table_rows.h"
#include "core/text.h"

namespace bough {
namespace {

using Cells = std::vector<std::string_view>;

constexpr int header_search_lines = 1000;
constexpr std::size_t longest_header = 65536;  // bytes
constexpr int most_unit_rows = 2;              // Campbell's loggers write two

bool is_letter_or_digit(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }

bool is_number(std::string_view cell) { return parse_number(cell).has_value(); }

// "Start X (m)" gives "startx".
std::string key_of(std::string_view name) {
  std::string key = lower_case(name.substr(0, name.find_first_of("([")));
  std::erase_if(key, [](char letter) { return !is_letter_or_digit(letter); });
  return key;
}

std::string_view bracketed(std::string_view text) {
  const std::size_t open = text.find_first_of("([");
  if (open == std::string_view::npos) return {};
  return trimmed(text.substr(open + 1, text.find_first_of(")]", open) - open - 1));
}

std::string required_names(std::span<const TableColumn> columns) {
  Cells names;
  for (const TableColumn& column : columns) {
    if (column.required) names.push_back(column.name);
  }
  return fmt::format("{}", fmt::join(names, ","));
}

struct Header {
  Cells names;
  char separator = ',';
  int line = 0;
  int matches = 0;  // of required columns
};

Cells split_header(std::string_view line, char separator) {
  // NumPy and CloudCompare write the header as a comment.
  if (!line.starts_with('"')) line.remove_prefix(comment_mark_length(line));
  Cells cells;
  if (!RowScanner(line, separator).read_row(cells)) return {};
  if (separator != ' ') return cells;
  Cells names;
  for (const std::string_view cell : cells) {
    const bool is_unit = !names.empty() && (cell.starts_with('(') || cell.starts_with('['));
    if (is_unit) names.back() = {names.back().begin(), cell.end()};
    if (!is_unit) names.push_back(cell);
  }
  return names;
}

// The line and the separator that give the most of the wanted names. Of equals it takes the first, but a
// plain line before a comment, which may only be describing the header.
Header find_header(std::string_view text, std::span<const TableColumn> columns) {
  std::vector<std::string> required;
  for (const TableColumn& column : columns) {
    if (column.required) required.push_back(key_of(column.name));
  }
  Header best;
  int best_score = 1;
  for (RowScanner lines(text, ','); !lines.done() && lines.line() <= header_search_lines; lines.skip_line()) {
    const std::string_view line = lines.peek_line();
    if (line.size() > longest_header) continue;
    for (const char separator : {',', ';', '\t', '|', ' '}) {
      Cells names = split_header(line, separator);
      std::vector<std::string> missing = required;
      for (const std::string_view name : names) std::erase(missing, key_of(name));
      const int matches = static_cast<int>(required.size() - missing.size());
      const int score = 2 * matches + (comment_mark_length(line) == 0 ? 1 : 0);
      if (score <= best_score) continue;
      best_score = score;
      best = {std::move(names), separator, lines.line(), matches};
    }
    if (best_score > 2 * std::ssize(required)) break;
  }
  return best;
}

// Blank rows, rows of bare separators, rules such as "-----", and comments.
bool holds_no_data(std::string_view line) {
  return comment_mark_length(line) > 0 || std::ranges::none_of(line, is_letter_or_digit);
}

// R's write.table starts the first row with "1", in quotes, and leaves that column out of the header.
bool starts_with_row_name(std::string_view line, const Cells& cells, const Header& header) {
  return line.starts_with("\"1\"") && cells.size() == header.names.size() + 1 && !cells.back().empty();
}

std::size_t width_without_trailing_blanks(std::span<const std::string_view> cells) {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

}  // namespace

double header_match(std::string_view text, std::span<const TableColumn> columns) {
  const auto required = std::ranges::count_if(columns, &TableColumn::required);
  return find_header(text, columns).matches / static_cast<double>(required);
}

Table::Table(std::filesystem::path file, std::string_view text, std::span<const TableColumn> columns,
             int most_rows)
    : file_(std::move(file)) {
  const Header header = find_header(text, columns);
  header_line_ = header.line;
  find_columns(header.names, columns);

  RowScanner scanner(text, header.separator);
  while (scanner.line() <= header.line) scanner.skip_line();
  Cells cells;
  int unit_rows = 0;
  bool has_row_names = false;
  while (!scanner.done()) {
    const int line = scanner.line();
    const std::string_view start = scanner.peek_line();
    if (holds_no_data(start)) {
      scanner.skip_line();
      continue;
    }
    if (!scanner.read_row(cells))
      refuse_line(line, "a quote opens a cell but does not end it; close or remove it");
    if (rows() == 0 && unit_rows < most_unit_rows && std::ranges::none_of(cells, is_number)) {
      if (unit_rows++ == 0) take_units(cells, width_without_trailing_blanks(header.names), line);
      continue;
    }
    if (rows() == 0) has_row_names = starts_with_row_name(start, cells, header);
    const auto row = std::span(cells).subspan(has_row_names ? 1 : 0);
    check_width(row, header.names, line);
    if (rows() == most_rows) {
      refuse_line(line, fmt::format("the table passes the limit of {} rows; split or thin it", most_rows));
    }
    add_row(row, line);
  }
  if (rows() == 0) refuse_line(header.line, "no rows follow the header; check that the file was saved whole");
  settle_decimal_marks();
}

void Table::find_columns(std::span<const std::string_view> header, std::span<const TableColumn> wanted) {
  if (header.empty()) {
    throw InputError(fmt::format("{}: none of the first {} lines names the columns; add a header row with {}",
                                 file_.string(), header_search_lines, required_names(wanted)));
  }
  for (const TableColumn& want : wanted) {
    Column& column = columns_.emplace_back(Column{.name = want.name});
    for (int place = 0; place < std::ssize(header); ++place) {
      if (key_of(header[place]) != key_of(want.name)) continue;
      if (column.place >= 0) {
        refuse_line(header_line_, fmt::format("columns {} and {} are both named {}; rename or remove one",
                                              column.place + 1, place + 1, in_quotes(want.name)));
      }
      column = {.name = header[place], .unit = bracketed(header[place]), .place = place};
    }
    if (column.place < 0 && want.required) {
      refuse_line(header_line_, fmt::format("the header has no column {}; add or rename one, to give {}",
                                            in_quotes(want.name), required_names(wanted)));
    }
  }
}

void Table::take_units(std::span<const std::string_view> cells, std::size_t width, int line) {
  if (cells.size() < width) {
    refuse_line(
        line,
        "this row has no numbers, and too few cells to give each column's unit; fill it, or start it with #");
  }
  for (Column& column : columns_) {
    if (column.place < 0 || !column.unit.empty()) continue;
    const std::string_view cell = cells[column.place];
    column.unit = bracketed(cell).empty() ? cell : bracketed(cell);
  }
}

void Table::check_width(std::span<const std::string_view> cells, std::span<const std::string_view> header,
                        int line) const {
  const std::size_t width = width_without_trailing_blanks(header);
  if (cells.size() < width) {
    refuse_line(line,
                fmt::format("the row ends after {} of the header's {} cells, before column {}; complete or "
                            "remove it, and check that the file was saved whole",
                            cells.size(), width, in_quotes(header[cells.size()])));
  }
  // A spreadsheet pads the header for a note beside the table. Any other surplus has shifted the columns.
  const std::size_t filled = width_without_trailing_blanks(cells);
  if (filled > header.size() || std::ranges::any_of(cells.subspan(width), is_number)) {
    refuse_line(line,
                fmt::format("the row has {} cells but the header names {}; name every column, and quote "
                            "any cell that holds the separator, such as a decimal comma",
                            filled, width));
  }
}

void Table::add_row(std::span<const std::string_view> cells, int line) {
  lines_.push_back(line);
  for (Column& column : columns_) {
    if (column.place < 0) continue;
    column.cells.push_back(cells[column.place]);
    column.marks.note(cells[column.place]);
  }
}

// A column that proves no mark of its own follows the rest of the table.
void Table::settle_decimal_marks() {
  DecimalMarks all;
  for (const Column& column : columns_)
    all = {all.point || column.marks.point, all.comma || column.marks.comma};
  for (Column& column : columns_) {
    if (!column.marks.point && !column.marks.comma) column.marks = all;
  }
}

std::string_view Table::text(int row, int column) const {
  return columns_[column].place < 0 ? std::string_view() : columns_[column].cells[row];
}

double Table::number(int row, int column) const {
  const std::string_view cell = text(row, column);
  if (cell.empty()) refuse_cell(row, column, "the cell is empty; give a number");
  const std::optional<double> value = parse_number(cell);
  if (!value || !std::isfinite(*value)) {
    refuse_cell(row, column,
                in_quotes(cell) + " is not a finite number; write it like -1.25, or remove the row");
  }
  if (columns_[column].marks.leave_in_doubt(cell)) {
    refuse_cell(row, column,
                in_quotes(cell) +
                    " is ambiguous, as its mark may separate decimals or thousands; save the "
                    "table with decimal points and no thousands separators");
  }
  return *value;
}

std::int64_t Table::whole_number(int row, int column) const {
  const std::string_view cell = text(row, column);
  if (columns_[column].marks.show_thousands_in(cell))
    return std::llround(1000 * parse_number(cell).value_or(0));
  const double value = number(row, column);
  if (value != std::round(value) || std::abs(value) >= 1e15) {
    refuse_cell(row, column, in_quotes(cell) + " is not a whole number of up to 15 digits; give one");
  }
  return static_cast<std::int64_t>(value);
}

void Table::refuse_cell(int row, int column, std::string_view cause) const {
  throw InputError(fmt::format("{}: line {}, column {}: {}", file_.string(), line_of(row),
                               in_quotes(columns_[column].name), cause));
}

void Table::refuse_column(int column, std::string_view cause) const {
  refuse_line(header_line_, fmt::format("in column {}, {}", in_quotes(columns_[column].name), cause));
}

void Table::refuse_line(int line, std::string_view cause) const {
  throw InputError(fmt::format("{}: line {}: {}", file_.string(), line, cause));
}

}  // namespace bough
