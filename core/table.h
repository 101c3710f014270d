#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

struct csv_parser;  // NOLINT(readability-identifier-naming): libcsv's

namespace bough {

// The decimal marks that some cells have proved to be in use. "0,5" proves a comma; "1,234" proves nothing.
struct DecimalMarks {
  bool point = false;
  bool comma = false;

  void note(std::string_view cell);
  // Whether a cell's one mark might, among these cells, be separating thousands instead.
  bool leave_in_doubt(std::string_view cell) const;
  // Whether it surely does if the cell is a whole number: only the other mark is known to be decimal.
  bool show_thousands_in(std::string_view cell) const;
};

// Takes a lone point or comma as the decimal mark, and allows thousands in whole groups: "1.234,5",
// "1 234.5". The result may be NaN or infinite if the cell spells that.
std::optional<double> parse_number(std::string_view cell);
inline bool is_number(std::string_view cell) { return parse_number(cell).has_value(); }

// The cause and the mend, for a cell that its marks leave in doubt.
std::string ambiguous_mark(std::string_view cell);

using Cells = std::vector<std::string>;

// Cuts delimited text into rows of cells, without their quotes and padding.
class RowScanner {
 public:
  // A space as the separator stands for any run of spaces and tabs.
  RowScanner(std::string_view text, char separator, int first_line = 1);

  bool done() const { return rest_.empty(); }
  // The number and the text of the line on which the next row starts.
  int line() const { return line_; }
  std::string_view peek_line() const { return rest_.substr(0, rest_.find('\n')); }
  void skip_line();

  // False if a quoted cell is not closed where a cell can end.
  bool read_row(Cells& cells);

 private:
  std::string_view rest_;
  int line_;
  std::unique_ptr<csv_parser, void (*)(csv_parser*)> parser_;
};

// The cells of one column, end to end, since there may be millions.
class TextColumn {
 public:
  std::size_t size() const { return starts_.size() - 1; }
  bool empty() const { return size() == 0; }
  std::string_view operator[](std::size_t row) const {
    return std::string_view(text_).substr(starts_[row], starts_[row + 1] - starts_[row]);
  }
  void reserve(std::size_t rows, std::size_t bytes_each) {
    starts_.reserve(rows + 1);
    text_.reserve(rows * bytes_each);
  }
  void push_back(std::string_view cell) { starts_.push_back(text_.append(cell).size()); }

 private:
  std::string text_;
  std::vector<std::uint32_t> starts_{0};
};

// A user's text as one cell of a CSV file. If a spreadsheet would take it for a formula, or it starts with an
// apostrophe, it gains a leading apostrophe.
std::string csv_text(std::string_view text);

// The length of the #, % or // that makes a line a comment, with any quote before it; 0 if it is none.
std::size_t comment_mark_length(std::string_view line);

// Blank rows, rows of bare separators, rules such as "-----", and comments.
bool holds_no_data(std::string_view line);

// R's write.table starts the first row with "1", in quotes, and leaves that column out of the header.
bool starts_with_row_name(std::string_view line, std::span<const std::string> cells,
                          std::size_t header_width);

std::size_t width_without_trailing_blanks(std::span<const std::string> cells);

// The cause and the mend, if a row's cells do not fit the header. `model_row` is what to call that.
std::optional<std::string> width_fault(std::span<const std::string> cells,
                                       std::span<const std::string> header,
                                       std::string_view model_row = "the header");

// Finds where a table starts in a text, and what separates its cells.

inline constexpr int header_search_lines = 1000;

// Names match whatever their letter case, spaces and punctuation, and with or without a unit.
struct TableColumn {
  std::string_view name;
  bool required = true;
  std::string_view other_names;  // separated by spaces, the likeliest first
};

struct TableHeader {
  Cells cells;  // empty if none was found
  char separator = ',';
  int line = 0;
  int matches = 0;               // of required columns
  bool keeps_text_rows = false;  // if not, first rows with no number are taken to give units
};

// The names on a line, which may be a comment; none if a quote is left open.
Cells split_header(std::string_view line, char separator);

// From brackets, as in "radius (mm)", or a last word that is a length or an area, as in "radius_mm". Or
// empty.
std::string_view unit_in_name(std::string_view name);
// From a row of units, with or without brackets.
std::string_view unit_in_cell(std::string_view cell);

// The line and the separator that give the most of the required columns.
TableHeader find_header(std::string_view text, std::span<const TableColumn> columns);

// The share of the required columns that it names, from 0 to 1.
double header_match(std::string_view text, std::span<const TableColumn> columns);

// The places of the cells that bear the likeliest of a column's names that any does.
std::vector<int> places_named(std::span<const std::string> cells, const TableColumn& column);

// For a table with no header: the first row that has at least `fewest` numbers.
TableHeader find_row_of_numbers(std::string_view text, int fewest);

// Where a column is, in a table whose header does not name each one.
struct ColumnPlace {
  int place = -1;  // among the cells of a row; -1 if absent
  std::string unit;
};

// Named columns of a text table, saved with any usual separator, decimal mark and quoting. Titles above the
// header, comments, blank rows and other columns are passed over. Every fault is an InputError that names
// the file, line, column, cause and mend.
class Table {
 public:
  // `text` is from read_text. A `column` below is an index into `columns`.
  Table(std::filesystem::path file, std::string_view text, std::span<const TableColumn> columns,
        int most_rows);
  // With a place for each column. Any header is passed over like a title.
  Table(std::filesystem::path file, std::string_view text, std::span<const TableColumn> columns,
        int most_rows, std::span<const ColumnPlace> places);
  // With a place for each column under a header that the caller has found.
  Table(std::filesystem::path file, std::string_view text, const TableHeader& header, int most_rows,
        std::span<const ColumnPlace> places);

  int rows() const { return static_cast<int>(lines_.size()); }
  int line_of(int row) const { return lines_[row]; }
  bool has(int column) const { return columns_[column].place >= 0; }
  // From the column's name or from a row under the header; empty if the file gives none.
  std::string_view unit(int column) const { return columns_[column].unit; }

  // Without its quotes and padding; empty if the file lacks the column.
  std::string_view text(int row, int column) const;
  // Always finite.
  double number(int row, int column) const;
  std::int64_t whole_number(int row, int column) const;

  [[noreturn]] void refuse_cell(int row, int column, std::string_view cause) const;
  [[noreturn]] void refuse_column(int column, std::string_view cause) const;

 private:
  struct Column {
    std::string name;  // as the file spells it
    std::string unit;
    int place = -1;  // among the cells of a row; -1 if absent
    TextColumn cells;
    DecimalMarks marks;
  };

  void read_rows(std::string_view text, const TableHeader& header, int most_rows);
  void find_columns(std::span<const std::string> header, std::span<const TableColumn> wanted);
  void take_units(std::span<const std::string> cells, std::size_t width, int line);
  void add_row(std::span<const std::string> cells, int line);
  void settle_decimal_marks();
  [[noreturn]] void refuse_line(int line, std::string_view cause) const;

  std::filesystem::path file_;
  int header_line_ = 0;
  std::string_view model_row_ = "the header";  // which sets the number of cells
  std::vector<Column> columns_;
  std::vector<int> lines_;
};

}  // namespace bough
