#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/table.h"
#include "core/text.h"

namespace bough {
namespace {

// A row as libcsv hands it over. It writes over the last row's cells, to keep their room.
struct Row {
  Cells* cells;
  bool skips_blanks;
  std::size_t count = 0;
  bool has_ended = false;
};

bool is_plain(char letter) { return letter > ' ' && letter <= '~'; }

void add_cell(Row& row, std::string_view cell) {
  if (row.count == row.cells->size()) row.cells->emplace_back();
  const bool is_bare = !cell.empty() && is_plain(cell.front()) && is_plain(cell.back());
  (*row.cells)[row.count++] = is_bare ? cell : trimmed(cell);
}

void take_cell(void* text, std::size_t length, void* data) {
  Row& row = *static_cast<Row*>(data);
  if (text != nullptr || !row.skips_blanks) add_cell(row, {static_cast<const char*>(text), length});
}

void end_row(int /*letter*/, void* data) { static_cast<Row*>(data)->has_ended = true; }

// What follows a line's last quoted cell, from its separator on. It is most of a logger's row, and needs no
// parser.
std::string_view plain_end_of(std::string_view line, char separator) {
  std::size_t start = 0;
  int quotes = 0;
  for (std::size_t at = line.find('"'); at != std::string_view::npos; at = line.find('"', start)) {
    start = at + 1;
    ++quotes;
  }
  return line.substr(quotes % 2 == 0 && separator != ' ' ? std::min(line.find(separator, start), line.size())
                                                         : line.size());
}

void destroy(csv_parser* parser) {
  csv_free(parser);
  std::default_delete<csv_parser>()(parser);
}

}  // namespace

RowScanner::RowScanner(std::string_view text, char separator, int first_line)
    : rest_(text), line_(first_line), parser_(std::make_unique<csv_parser>().release(), destroy) {
  csv_init(parser_.get(), 0);
  csv_set_delim(parser_.get(), separator);
  csv_set_blk_size(parser_.get(), 65536);
}

void RowScanner::skip_line() {
  rest_.remove_prefix(std::min(rest_.size(), peek_line().size() + 1));
  ++line_;
}

bool RowScanner::read_row(Cells& cells) {
  const auto separator = static_cast<char>(csv_get_delim(parser_.get()));
  Row row{&cells, separator == ' '};
  const auto parse = [&](std::string_view text) {
    return csv_parse(parser_.get(), text.data(), text.size(), take_cell, end_row, &row) == text.size();
  };
  const auto parse_line = [&](std::string_view line) {
    std::string spaced(row.skips_blanks ? line : "");
    std::ranges::replace(spaced, '\t', ' ');
    skip_line();
    return parse(row.skips_blanks ? spaced : line) && parse("\n");
  };
  constexpr int options = CSV_REPALL_NL | CSV_EMPTY_IS_NULL;
  csv_set_opts(parser_.get(), options);
  const std::string_view first = peek_line();
  const std::string_view plain = plain_end_of(first, separator);
  if (!parse_line(first.substr(0, first.size() - plain.size()))) return false;
  // A stray quote, as in 5", is text, but it must not swallow the next rows.
  csv_set_opts(parser_.get(), options | CSV_STRICT);
  while (!row.has_ended && !done()) {
    if (!parse_line(peek_line())) return false;
  }
  if (row.count == 0) add_cell(row, "");
  for (const auto* start = plain.begin(); start != plain.end();) {
    const auto* end = std::find(start + 1, plain.end(), separator);
    add_cell(row, {start + 1, end});
    start = end;
  }
  cells.resize(row.count);
  return row.has_ended;
}

std::string csv_text(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  const bool needs_guard = first != std::string_view::npos && text.find_first_of("=+-@'\t\r\n") == first;
  std::string cell = fmt::format("{}{}", needs_guard ? "'" : "", text);
  if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) return cell;
  std::string quoted(2 * cell.size() + 2, '\0');
  quoted.resize(csv_write(quoted.data(), quoted.size(), cell.data(), cell.size()));
  return quoted;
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

bool starts_with_row_name(std::string_view line, std::span<const std::string> cells,
                          std::size_t header_width) {
  return line.starts_with("\"1\"") && cells.size() == header_width + 1 && !cells.back().empty();
}

std::size_t width_without_trailing_blanks(std::span<const std::string> cells) {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

std::optional<std::string> width_fault(std::span<const std::string> cells,
                                       std::span<const std::string> header, std::string_view model_row) {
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
