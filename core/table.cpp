#include "core/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.h"
#include "core/text.h"

namespace bough {
namespace {

constexpr int most_unit_rows = 2;  // Campbell's loggers write two

std::string required_names(std::span<const TableColumn> columns) {
  std::vector<std::string_view> names;
  for (const TableColumn& column : columns) {
    if (column.required) names.push_back(column.name);
  }
  return fmt::format("{}", fmt::join(names, ","));
}

}  // namespace

Table::Table(std::filesystem::path file, std::string_view text, std::span<const TableColumn> columns,
             int most_rows)
    : file_(std::move(file)) {
  const TableHeader header = find_header(text, columns);
  header_line_ = header.line;
  find_columns(header.cells, columns);
  read_rows(text, header, most_rows);
}

Table::Table(std::filesystem::path file, std::string_view text, std::span<const TableColumn> columns,
             int most_rows, std::span<const ColumnPlace> places)
    : file_(std::move(file)), model_row_("the first row") {
  // Half is enough, so that a damaged first row is refused rather than passed over.
  TableHeader header = find_row_of_numbers(text, static_cast<int>(columns.size() + 1) / 2);
  if (header.cells.empty()) throw InputError(file_.string() + ": there is no row of numbers near the top");
  header_line_ = header.line--;
  const auto needed = static_cast<std::size_t>(std::ranges::max(places, {}, &ColumnPlace::place).place) + 1;
  header.cells.assign(std::max(needed, width_without_trailing_blanks(header.cells)), "(unused)");
  for (std::size_t n = 0; n < columns.size(); ++n) {
    const auto& [place, unit] = places[n];
    if (place >= 0) header.cells[place] = columns[n].name;
    columns_.push_back({.name = std::string(columns[n].name), .unit = unit, .place = place});
  }
  read_rows(text, header, most_rows);
}

Table::Table(std::filesystem::path file, std::string_view text, const TableHeader& header, int most_rows,
             std::span<const ColumnPlace> places)
    : file_(std::move(file)), header_line_(header.line) {
  for (const auto& [place, unit] : places)
    columns_.push_back({.name = place < 0 ? "" : header.cells[place], .unit = unit, .place = place});
  read_rows(text, header, most_rows);
}

void Table::read_rows(std::string_view text, const TableHeader& header, int most_rows) {
  RowScanner scanner(text, header.separator);
  while (scanner.line() <= header.line) scanner.skip_line();
  Cells cells;
  int unit_rows = header.keeps_text_rows ? most_unit_rows : 0;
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
      if (unit_rows++ == 0) take_units(cells, width_without_trailing_blanks(header.cells), line);
      continue;
    }
    if (rows() == 0) has_row_names = starts_with_row_name(start, cells, header.cells.size());
    const auto row = std::span(cells).subspan(has_row_names ? 1 : 0);
    if (const auto fault = width_fault(row, header.cells, model_row_)) refuse_line(line, *fault);
    if (rows() == most_rows) {
      refuse_line(line, fmt::format("the table passes the limit of {} rows; split or thin it", most_rows));
    }
    add_row(row, line);
  }
  if (rows() == 0) refuse_line(header.line, "no rows follow the header; check that the file was saved whole");
  settle_decimal_marks();
}

void Table::find_columns(std::span<const std::string> header, std::span<const TableColumn> wanted) {
  if (header.empty()) {
    throw InputError(fmt::format("{}: none of the first {} lines names the columns; add a header row with {}",
                                 file_.string(), header_search_lines, required_names(wanted)));
  }
  for (const TableColumn& want : wanted) {
    Column& column = columns_.emplace_back(Column{.name = std::string(want.name)});
    const std::vector<int> places = places_named(header, want);
    if (places.size() > 1) {
      refuse_line(header_line_, fmt::format("columns {} and {} are both named {}; rename or remove one",
                                            places[0] + 1, places[1] + 1, in_quotes(header[places[0]])));
    }
    for (const int place : places)
      column = {.name = header[place], .unit = std::string(unit_in_name(header[place])), .place = place};
    if (column.place < 0 && want.required) {
      refuse_line(header_line_, fmt::format("the header has no column {}; add or rename one, to give {}",
                                            in_quotes(want.name), required_names(wanted)));
    }
  }
}

void Table::take_units(std::span<const std::string> cells, std::size_t width, int line) {
  if (cells.size() < width) {
    refuse_line(
        line,
        "this row has no numbers, and too few cells to give each column's unit; fill it, or start it with #");
  }
  for (Column& column : columns_) {
    if (column.place < 0 || !column.unit.empty()) continue;
    column.unit = unit_in_cell(cells[column.place]);
  }
}

void Table::add_row(std::span<const std::string> cells, int line) {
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
  if (columns_[column].marks.leave_in_doubt(cell)) refuse_cell(row, column, ambiguous_mark(cell));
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
