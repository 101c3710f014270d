#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bough {

// Cuts delimited text into rows of cells, which are views of it. Quoting follows RFC 4180, but a doubled
// quote within a cell stays doubled.
class RowScanner {
 public:
  // A space as the separator stands for any run of spaces and tabs.
  RowScanner(std::string_view text, char separator, int first_line = 1)
      : rest_(text), separator_(separator), line_(first_line) {}

  bool done() const { return rest_.empty(); }
  // The number and the text of the line on which the next row starts.
  int line() const { return line_; }
  std::string_view peek_line() const { return rest_.substr(0, rest_.find('\n')); }
  void skip_line();

  // False if a quoted cell is not closed where a cell can end.
  bool read_row(std::vector<std::string_view>& cells);

 private:
  bool at_row_end() const { return rest_.empty() || rest_.front() == '\n'; }
  bool separates(char letter) const { return letter == separator_ || (separator_ == ' ' && letter == '\t'); }
  void skip_padding();
  std::string_view take_bare_cell();
  bool take_quoted_cell(std::string_view& cell);

  std::string_view rest_;
  char separator_;
  int line_;
};

// The length of the #, % or // that makes a line a comment, with any quote before it; 0 if it is none.
std::size_t comment_mark_length(std::string_view line);

// Blank rows, rows of bare separators, rules such as "-----", and comments.
bool holds_no_data(std::string_view line);

// R's write.table starts the first row with "1", in quotes, and leaves that column out of the header.
bool starts_with_row_name(std::string_view line, std::span<const std::string_view> cells,
                          std::size_t header_width);

std::size_t width_without_trailing_blanks(std::span<const std::string_view> cells);

// The cause and the mend, if a row's cells do not fit the header. `model_row` is what to call that.
std::optional<std::string> width_fault(std::span<const std::string_view> cells,
                                       std::span<const std::string_view> header,
                                       std::string_view model_row = "the header");

}  // namespace bough
