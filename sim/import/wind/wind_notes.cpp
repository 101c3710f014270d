#include <algorithm>
#include <cctype>

#include "core/table.h"
#include "core/text.h"
#include "sim/import/wind/timestamp.h"
#include "sim/import/wind/wind_header.h"

namespace bough {
namespace {

constexpr std::size_t longest_note = 500;  // bytes that are read

bool starts_with_digit(std::string_view line) {
  const std::size_t first = line.find_first_not_of(" \t\"+-.|");
  return first != std::string_view::npos && std::isdigit(static_cast<unsigned char>(line[first])) != 0;
}

// A row that is damaged or cut short still starts as the others do.
bool is_note_below(std::string_view line, const WindHeader& header) {
  if (holds_no_data(line)) return line != "\"";
  if (starts_with_digit(line)) return false;
  const Cells cells = split_header(line, header.separator);
  if (!cells.empty() && !parse_timestamp(cells.front()) &&
      starts_with_digit(header.columns.front().first_cell) && !says_missing(cells.front()))
    return true;
  return std::ranges::none_of(cells, is_data) && !std::ranges::all_of(cells, says_missing);
}

// Notes also tell of an instrument's threshold, or of a storm. Only "in knots", "units: knots", "(knots)" and
// "wind speed: knots" or "wind speed,knots" state a unit.
std::vector<std::string> units_stated_by(std::string_view text, Dimension dimension) {
  const Words words = words_of(text);
  if (holds(words, "resolution threshold accuracy precision")) return {};
  std::vector<std::string> units;
  if (dimension == Dimension::speed && holds(words, "bft beaufort")) units.emplace_back("Beaufort");
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (!is_among(*word, "in en unit units")) continue;
    Words rest(word + 1, words.end());
    const std::string unit = take_unit(rest, dimension);
    if (!unit.empty() && (*word == "units" || words_of(unit).front() == word[1])) units.push_back(unit);
  }
  const std::size_t mark = text.find_first_of(":=");
  const std::size_t last_cell = holds(words, "wind speed direction") ? text.find_last_of(",;\t") : mark;
  for (const std::string& part :
       {bracketed_unit(text), std::string(text.substr(mark + 1)), std::string(text.substr(last_cell + 1))}) {
    if (unit_size(dimension, part)) units.push_back(part);
  }
  if (!units.empty() && has_a_multiplier(text)) return {std::string(trimmed(text))};
  return units;
}

// Of a note on one column, whose brackets hold a unit even if it is not a known one.
std::string unit_described_by(std::string_view text, Dimension dimension) {
  const std::vector<std::string> units = units_stated_by(text, dimension);
  return units.empty() ? bracketed_unit(text) : units.front();
}

// Of any other note. Degrees may be anything's, but a speed's unit is the wind's.
std::vector<std::string> units_named_by(std::string_view text, Dimension dimension) {
  if (dimension == Dimension::angle && !holds(words_of(text), "direction directions dir")) return {};
  std::vector<std::string> units = units_stated_by(text, dimension);
  const std::size_t mark = text.find_first_of(":=");
  if (units.empty() && dimension == Dimension::speed && mark != std::string_view::npos &&
      is_among(bare_name(text.substr(0, mark)),
               "units speedunit speedunits windunit windunits windspeedunit windspeedunits"))
    units.emplace_back(trimmed(text.substr(mark + 1)));
  // "Time in ms" is no speed.
  if (holds(words_of(text), "time times interval")) std::erase(units, "ms");
  return units;
}

// "Anemometer height: 10 m", "Sensor height (ft), 33" or "Wind speed at 10 m", but not a station's own.
std::optional<double> height_named_by(std::string_view text) {
  Words words = words_of(text);
  if (holds(words, "sea elevation altitude amsl asl msl station site canopy tree temperature displacement"))
    return std::nullopt;
  // A plain sensor's, but not a "pressure sensor's".
  const bool is_of_wind = holds(words, "anemometer anemometers sonic wind") ||
                          (!words.empty() && is_among(words.front(), "sensor measurement measured"));
  if (!is_of_wind || !holds(words, "height at above agl")) return std::nullopt;
  if (const std::optional<double> height = take_height(words)) return height;
  std::ranges::reverse(words);
  return take_height(words);
}

}  // namespace

WindNotes::WindNotes(std::string_view text, const WindHeader& header) : table_(text) {
  RowScanner lines(text, ',');
  for (; !lines.done() && lines.line() < header.first_data_line; lines.skip_line()) {
    const bool is_comment_below = lines.line() > header.line && comment_mark_length(lines.peek_line()) > 0;
    if (lines.line() < header.line || is_comment_below) add(lines.peek_line(), lines.line(), header);
  }
  const std::size_t first_row_end = lines.peek_line().end() - text.begin();
  std::size_t end = text.size();
  for (int count = 0; end > first_row_end && count < header_search_lines; ++count) {
    const std::size_t start = text.rfind('\n', end - 1) + 1;
    if (!is_note_below(text.substr(start, end - start), header)) break;
    table_ = text.substr(0, start);
    end = start - 1;
  }
  const std::string_view below = text.substr(table_.size());
  if (trimmed(below).empty()) return;
  for (RowScanner notes(below, ',', static_cast<int>(std::ranges::count(table_, '\n')) + 1); !notes.done();
       notes.skip_line())
    add(notes.peek_line(), notes.line(), header);
}

void WindNotes::add(std::string_view text, int line, const WindHeader& header) {
  text = text.substr(comment_mark_length(text), longest_note);
  const std::size_t mark = text.find_first_of(":=");
  std::string_view subject = trimmed(text.substr(0, mark));
  if (subject.starts_with('"')) subject.remove_prefix(1);
  // NASA's have no mark, but a run of spaces.
  const std::string_view first_word = subject.substr(0, subject.find("  "));
  const auto column = std::ranges::find_if(
      header.columns, [&](const WindHeader::Column& c) { return same_name(c.name, first_word); });
  if (column == header.columns.end() || first_word.empty())
    return notes_.push_back({line, -1, std::string(text)});
  notes_.push_back(
      {line, static_cast<int>(column - header.columns.begin()), std::string(first_word.end(), text.end())});
}

std::vector<WindNotes::Statement> WindNotes::units_of(int place, Dimension dimension) const {
  std::vector<Statement> found;
  for (const Note& note : notes_) {
    if (note.place == place) {
      if (std::string unit = unit_described_by(note.text, dimension); !unit.empty())
        return {{unit, note.line}};
    }
    if (note.place >= 0) continue;
    for (const std::string& unit : units_named_by(note.text, dimension)) {
      const auto agrees = [&](const Statement& other) {
        return unit_size(dimension, other.unit) == unit_size(dimension, unit);
      };
      if (std::ranges::none_of(found, agrees)) found.push_back({unit, note.line});
    }
  }
  return found;
}

std::optional<double> WindNotes::height_of(int place) const {
  std::vector<double> heights;
  for (const Note& note : notes_) {
    if (note.place >= 0 && note.place != place) continue;
    const std::optional<double> height =
        height_named_by(note.place == place ? "wind at " + note.text : note.text);
    if (height && note.place == place) return height;
    if (height) heights.push_back(*height);
  }
  const bool agree = !heights.empty() && std::ranges::count(heights, heights.front()) == std::ssize(heights);
  return agree ? std::optional(heights.front()) : std::nullopt;
}

}  // namespace bough
