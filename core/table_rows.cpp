#include "core/table_rows.h"

#include <algorithm>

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

}  // namespace bough
