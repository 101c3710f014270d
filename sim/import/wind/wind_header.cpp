#include "sim/import/wind/wind_header.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "core/table.h"
#include "core/text.h"

namespace bough {
namespace {

using Column = WindHeader::Column;

constexpr std::size_t longest_header = 65536;  // bytes
constexpr int most_unit_rows = 3;

// A tree's table has directions and axes too.
bool belongs_to_a_tree(const Column& column) { return holds(words_of(column.name), "radius parent"); }

void count_quantities(WindHeader& header, const NameTest& stands_for_wind) {
  std::set<Quantity> found;
  int stand_ins = 0;
  // Each column counts once, or a line that was not split at all would do as well as one that was.
  for (const auto& [name, meaning, first_cell] : header.columns) {
    if (stands_for_wind(name)) {
      ++stand_ins;
    } else {
      found.insert(meaning.quantity);
    }
  }
  found.erase(Quantity::other);
  found.erase(Quantity::height);
  header.gives_speed = stand_ins > 0 || found.contains(Quantity::u) || found.contains(Quantity::speed) ||
                       (found.contains(Quantity::v) && found.contains(Quantity::direction));
  const bool is_timed = found.contains(Quantity::time) || found.contains(Quantity::date);
  header.quantities = header.gives_speed || is_timed ? static_cast<int>(found.size()) + stand_ins : 0;
}

void take_units(const Cells& cells, std::vector<Column>& columns) {
  for (std::size_t n = 0; n < std::min(cells.size(), columns.size()); ++n) {
    const std::string_view unit = unit_in_cell(cells[n]);
    if (!says_missing(unit)) columns[n].meaning.unit = unit;
  }
}

// A row of units may also be a comment under the names, as a buoy's is, or stand above them.
void take_any_units(std::string_view line, WindHeader& header) {
  const Cells cells = split_header(line, header.separator);
  const auto is_unit = [](std::string_view cell) {
    cell = unit_in_cell(cell);
    return unit_size(Dimension::speed, cell) || unit_size(Dimension::angle, cell) ||
           is_among(lower_case(cell), "bft beaufort");
  };
  const bool is_alike = cells.size() >= header.columns.size() && cells.size() <= header.width;
  // A title that a spreadsheet has padded, or whose words happen to be as many, is a note.
  const bool is_title = (header.separator == ' ' && comment_mark_length(line) == 0) ||
                        (is_alike && words_of(cells[0]).size() > 1 && !is_unit(cells[0]) &&
                         cells[0].find_first_of("-/:") == std::string::npos);
  if (is_alike && !is_title && std::ranges::any_of(cells, is_unit) && std::ranges::none_of(cells, is_number))
    take_units(cells, header.columns);
}

// Reads on from the header to the first row of data. Returns whether that has the header's shape.
bool read_to_data(RowScanner rows, WindHeader& header) {
  Cells cells;
  for (int unit_rows = 0; !rows.done() && unit_rows <= most_unit_rows;) {
    header.first_data_line = rows.line();
    const std::string_view line = rows.peek_line();
    if (holds_no_data(line)) {
      if (rows.line() == header.line + 1) take_any_units(line, header);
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

// A line of the text, with what is before and after it.
struct Candidate {
  std::string_view above, line, below;
  int number;
};

// How well a line does as the header; 0 if it cannot be one.
int score_as_header(const Candidate& at, WindHeader& header, const NameTest& stands_for_wind) {
  const Cells names = split_header(at.line, header.separator);
  if (names.empty() || is_data(names.front())) return 0;
  header.width = names.size();
  for (const std::string& name : std::span(names).first(width_without_trailing_blanks(names)))
    header.columns.push_back({name, understand_column(name)});
  const bool is_known = apply_known_format(header, at.above, at.below);
  if (!is_known &&
      (std::ranges::any_of(names, is_number) || std::ranges::any_of(header.columns, belongs_to_a_tree)))
    return 0;
  count_quantities(header, stands_for_wind);
  if (header.quantities == 0) return 0;
  const std::string_view before =
      at.above.substr(0, at.above.size() - std::min<std::size_t>(at.above.size(), 1));
  if (!is_known) take_any_units(before.substr(before.rfind('\n') + 1), header);
  const bool fits = read_to_data(RowScanner(at.below, header.separator, header.line + 1), header);
  if (!header.gives_speed) return fits ? 1 : 0;
  header.convincing = fits || (header.quantities > 1 && header.separator != ' ');
  return 1 + header.quantities + (fits ? 10 : 0) + (header.convincing ? 10 : 0) + (is_known ? 10 : 0);
}

WindHeader find_named_header(std::string_view text, const NameTest& stands_for_wind) {
  constexpr int lines_past_a_title = 20;  // a small table of settings may stand above the real one
  WindHeader best;
  int best_score = 0;
  for (RowScanner lines(text, ','); !lines.done() && lines.line() <= header_search_lines; lines.skip_line()) {
    const std::string_view line = lines.peek_line();
    const int number = lines.line();
    if (best.convincing && best.quantities > 1 && number > best.first_data_line + lines_past_a_title) break;
    if (line.size() > longest_header) continue;
    const std::size_t start = line.begin() - text.begin();
    const Candidate at{text.substr(0, start), line,
                       text.substr(std::min(start + line.size() + 1, text.size())), number};
    for (const char separator : {';', '\t', '|', ',', ' '}) {
      if (separator != ';' &&
          line.find_first_of(separator == ' ' ? " \t" : std::string(1, separator)) == std::string_view::npos)
        continue;
      WindHeader header{.separator = separator, .line = number};
      const int score = score_as_header(at, header, stands_for_wind);
      // Of equals the later is taken if no data lie between, since the earlier is then a title.
      const bool follows_a_title = number > best.line && number <= best.first_data_line;
      if (score == 0 || score < best_score + (follows_a_title ? 0 : 1)) continue;
      best_score = score;
      best = std::move(header);
    }
  }
  return best;
}

}  // namespace

WindHeader numbered_header(std::string_view text) {
  const TableHeader row = find_row_of_numbers(text, 1);
  WindHeader header{.separator = row.separator, .line = row.line, .first_data_line = row.line};
  header.gives_speed = header.convincing = !row.cells.empty();
  header.width = row.cells.size();
  for (std::size_t n = 1; n <= width_without_trailing_blanks(row.cells); ++n)
    header.columns.push_back({fmt::to_string(n)});
  return header;
}

Cells WindHeader::names() const {
  Cells cells(width);
  std::ranges::transform(columns, cells.begin(), &Column::name);
  return cells;
}

bool same_name(std::string_view name, std::string_view wanted) {
  const auto bare = [](std::string_view text) { return trimmed(text.substr(0, text.find_first_of("(["))); };
  return lower_case(name) == lower_case(wanted) || lower_case(bare(name)) == lower_case(wanted);
}

bool is_data(std::string_view cell) {
  return is_number(cell) || (cell.size() > 4 && std::isdigit(static_cast<unsigned char>(cell[0])) != 0 &&
                             cell.find(':') != std::string_view::npos);
}

bool says_missing(std::string_view cell) {
  static constexpr std::array<std::string_view, 18> words{"",     "nan", "-nan", "na",      "n/a", "null",
                                                          "none", "inf", "-inf", "missing", "m",   "mm",
                                                          "?",    "-",   "--",   "---",     "–",   "—"};
  // The errors of a spreadsheet start with #.
  if (cell.starts_with('#')) return true;
  return cell.size() < 8 && std::ranges::count(words, lower_case(cell)) > 0;
}

WindHeader find_wind_header(std::string_view text, const WindOptions& options,
                            const NameTest& stands_for_wind) {
  WindHeader header = find_named_header(text, [&](std::string_view name) {
    const auto is = [&](const std::string& given) { return !given.empty() && same_name(name, given); };
    return is(options.u_column) || is(options.speed_column) || (stands_for_wind && stands_for_wind(name));
  });
  const bool by_number = is_number(options.u_column) || is_number(options.speed_column);
  return by_number && !header.convincing ? numbered_header(text) : header;
}

}  // namespace bough
