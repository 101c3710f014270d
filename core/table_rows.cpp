#include "core/table_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/table_number.h"
#include "core/text.h"

namespace bough {

void RowScanner::skip_line() {
  rest_.remove_prefix(std::min(rest_.size(), peek_line().size() + 1));
  ++line_;
}

bool RowScanner::read_row(std::vector<std::string_view>& cells) {
  cells.clear();
  while (true) {
    skip_padding();
    std::string_view cell;
    if (!rest_.starts_with('"')) {
      cell = take_bare_cell();
    } else if (!take_quoted_cell(cell)) {
      return false;
    }
    cells.push_back(trimmed(cell));
    skip_padding();
    if (at_row_end()) break;
    if (separator_ == ' ') continue;
    if (rest_.front() != separator_) return false;
    rest_.remove_prefix(1);
  }
  skip_line();
  return true;
}

void RowScanner::skip_padding() {
  while (rest_.starts_with(' ') || (separator_ != '\t' && rest_.starts_with('\t'))) rest_.remove_prefix(1);
}

std::string_view RowScanner::take_bare_cell() {
  const std::string_view before = rest_;
  while (!at_row_end() && !separates(rest_.front())) rest_.remove_prefix(1);
  return before.substr(0, before.size() - rest_.size());
}

bool RowScanner::take_quoted_cell(std::string_view& cell) {
  std::size_t close = rest_.find('"', 1);
  while (close != std::string_view::npos && rest_.substr(close).starts_with("\"\"")) {
    close = rest_.find('"', close + 2);
  }
  if (close == std::string_view::npos) return false;
  cell = rest_.substr(1, close - 1);
  line_ += static_cast<int>(std::ranges::count(cell, '\n'));
  rest_.remove_prefix(close + 1);
  return true;
}

std::size_t comment_mark_length(std::string_view line) {
  const std::size_t start = std::min(line.size(), line.find_first_not_of(" \t\""));
  line.remove_prefix(start);
  // A spreadsheet's error value in the first column is a fault in the row, not a comment.
  for (const std::string_view error : {"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"}) {
    if (line.starts_with(error)) return 0;
  }
  if (line.starts_with("//")) return start + 2;
  return line.starts_with('#') || line.starts_with('%') ? start + 1 : 0;
}

bool holds_no_data(std::string_view line) {
  return comment_mark_length(line) > 0 ||
         std::ranges::none_of(line, [](unsigned char letter) { return std::isalnum(letter) != 0; });
}

bool starts_with_row_name(std::string_view line, std::span<const std::string_view> cells,
                          std::size_t header_width) {
  return line.starts_with("\"1\"") && cells.size() == header_width + 1 && !cells.back().empty();
}

std::size_t width_without_trailing_blanks(std::span<const std::string_view> cells) {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

std::optional<std::string> width_fault(std::span<const std::string_view> cells,
                                       std::span<const std::string_view> header, std::string_view model_row) {
  const std::size_t width = width_without_trailing_blanks(header);
  if (cells.size() < width) {
    return fmt::format(
        "the row ends after {} of {}'s {} cells, before column {}; complete or "
        "remove it, and check that the file was saved whole",
        cells.size(), model_row, width, in_quotes(header[cells.size()]));
  }
  // A spreadsheet pads the header for a note beside the table. Any other surplus has shifted the columns.
  const std::size_t filled = width_without_trailing_blanks(cells);
  if (filled <= header.size() && std::ranges::none_of(cells.subspan(width), is_number)) return std::nullopt;
  return fmt::format(
      "the row has {} cells but {} has {}; name every column, and quote "
      "any cell that holds the separator, such as a decimal comma",
      filled, model_row, width);
}

}  // namespace bough
