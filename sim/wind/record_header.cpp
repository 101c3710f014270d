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

bool same_name(std::string_view name, std::string_view wanted) {
  const auto bare = [](std::string_view text) { return trimmed(text.substr(0, text.find_first_of("(["))); };
  return lower_case(name) == lower_case(wanted) || lower_case(bare(name)) == lower_case(wanted);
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

// Reads on from the header to the first row of data. Returns whether that has the header's shape.
bool read_to_data(RowScanner rows, RecordHeader& header) {
  Cells cells;
  for (int unit_rows = 0; !rows.done() && unit_rows <= most_unit_rows;) {
    header.first_data_line = rows.line();
    const std::string_view line = rows.peek_line();
    if (holds_no_data(line)) {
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

class Chooser {
 public:
  Chooser(const RecordHeader& header, WindRecord& record) : header_(header), record_(record) {}

  // The column that a key names; -1 if it is not set.
  int named_by(std::string_view key, const std::string& wanted) const {
    if (wanted.empty()) return -1;
    for (int place = 0; place < width(); ++place) {
      if (same_name(name(place), wanted)) return place;
    }
    const double number = parse_number(wanted).value_or(0);
    if (number >= 1 && number <= width() && number == std::floor(number)) return static_cast<int>(number) - 1;
    record_.refuse_line(header_.line,
                        fmt::format("wind.{} is {}, but there is no such column. Use one of: {}", key,
                                    in_quotes(wanted), all_names()));
  }

  // The likeliest column of a quantity; of the same sensor as column `beside`, if that is given.
  int find(Quantity quantity, int beside = -1) const {
    int best = -1;
    for (int place = 0; place < width(); ++place) {
      if (meaning(place).quantity != quantity || place == beside) continue;
      if (beside >= 0 && meaning(place).sensor != meaning(beside).sensor) continue;
      if (best < 0 || meaning(place).doubt < meaning(best).doubt) best = place;
    }
    return best;
  }

  // The likeliest u that has a v.
  int find_paired_u() const {
    int best = -1;
    for (int place = 0; place < width(); ++place) {
      if (meaning(place).quantity != Quantity::u || find(Quantity::v, place) < 0) continue;
      if (best < 0 || meaning(place).doubt < meaning(best).doubt) best = place;
    }
    return best;
  }

  void warn_of_others(int taken, std::string_view key) const {
    std::vector<std::string> others;
    for (int place = 0; place < width(); ++place) {
      if (place != taken && meaning(place).quantity == meaning(taken).quantity)
        others.push_back(in_quotes(name(place)));
    }
    if (others.empty()) return;
    record_.warnings.push_back(fmt::format("column {} is read, and not {}. Pick another with wind.{}",
                                           in_quotes(name(taken)), fmt::join(others, " or "), key));
  }

  std::string all_names() const {
    constexpr int most_shown = 30;
    std::vector<std::string> names;
    for (int place = 0; place < std::min(width(), most_shown); ++place)
      names.push_back(in_quotes(name(place)));
    return fmt::format("{}{}", fmt::join(names, ", "), width() > most_shown ? " and more" : "");
  }

 private:
  int width() const { return static_cast<int>(header_.columns.size()); }
  const std::string& name(int place) const { return header_.columns[place].name; }
  const ColumnName& meaning(int place) const { return header_.columns[place].meaning; }

  const RecordHeader& header_;
  WindRecord& record_;
};

void fill_in(int& place, int found) { place = place >= 0 ? place : found; }

// Components say more than a speed and a direction, so they come first.
void find_wind(const Chooser& chooser, RecordColumns& columns) {
  if (columns.v >= 0) fill_in(columns.u, chooser.find(Quantity::u, columns.v));
  if (columns.direction < 0) fill_in(columns.u, chooser.find_paired_u());
  if (columns.u >= 0) return chooser.warn_of_others(columns.u, "u_column");
  if (columns.direction >= 0) columns.speed = chooser.find(Quantity::speed, columns.direction);
  fill_in(columns.speed, chooser.find(Quantity::speed));
  // Beside a direction, U or V is the speed.
  if (columns.direction >= 0 || chooser.find(Quantity::direction) >= 0) {
    fill_in(columns.speed, chooser.find(Quantity::u));
    fill_in(columns.speed, chooser.find(Quantity::v));
  }
  if (columns.speed >= 0) return chooser.warn_of_others(columns.speed, "speed_column");
  columns.u = chooser.find(Quantity::u);
}

void find_time(const Chooser& chooser, RecordColumns& columns) {
  columns.date = chooser.find(Quantity::date);
  fill_in(columns.time, chooser.find(Quantity::time));
  fill_in(columns.time, columns.date);
  if (columns.date == columns.time) columns.date = -1;
}

}  // namespace

Cells RecordHeader::names() const {
  Cells cells(width);
  std::ranges::transform(columns, cells.begin(), &Column::name);
  return cells;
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

RecordColumns choose_columns(const RecordHeader& header, const RecordOptions& options, WindRecord& record) {
  const Chooser chooser(header, record);
  RecordColumns columns{.time = chooser.named_by("time_column", options.time_column),
                        .u = chooser.named_by("u_column", options.u_column),
                        .v = chooser.named_by("v_column", options.v_column),
                        .w = chooser.named_by("w_column", options.w_column),
                        .speed = chooser.named_by("speed_column", options.speed_column),
                        .direction = chooser.named_by("direction_column", options.direction_column)};
  if (greater(columns.u, columns.v) >= 0 && greater(columns.speed, columns.direction) >= 0)
    record.refuse(
        "name either wind.u_column and wind.v_column, or wind.speed_column and wind.direction_column");
  if (columns.u < 0 && columns.speed < 0) find_wind(chooser, columns);
  if (columns.u >= 0) {
    fill_in(columns.v, chooser.find(Quantity::v, columns.u));
    fill_in(columns.w, chooser.find(Quantity::w, columns.u));
    record.kind = WindRecord::Kind::components;
  } else if (columns.speed >= 0) {
    fill_in(columns.direction, chooser.find(Quantity::direction, columns.speed));
    fill_in(columns.direction, chooser.find(Quantity::direction));
    record.kind = columns.direction >= 0 ? WindRecord::Kind::speed_and_direction : WindRecord::Kind::speed;
  } else {
    record.refuse_line(header.line,
                       fmt::format("no column is a wind's speed or its u. Set wind.speed_column or "
                                   "wind.u_column to one of: {}",
                                   chooser.all_names()));
  }

  if (options.sample_rate) {
    columns.time = -1;
    return columns;
  }
  find_time(chooser, columns);
  if (columns.time < 0) {
    record.refuse_line(header.line,
                       fmt::format("no column gives the time. Set wind.sample_rate to the rows a "
                                   "second, or wind.time_column to one of: {}",
                                   chooser.all_names()));
  }
  return columns;
}

}  // namespace bough
