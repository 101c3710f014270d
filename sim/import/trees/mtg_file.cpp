#include "sim/import/trees/mtg_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "core/table_number.h"
#include "core/table_rows.h"
#include "core/text.h"

namespace bough {
namespace {

constexpr std::string_view relations = "/<+";

// "classes" for a line that opens that section, and so on. Empty for any other line.
std::string section_opened_by(std::string_view line) {
  const std::size_t colon = line.find(':');
  if (colon == std::string_view::npos) return {};
  std::string name = lower_case(line.substr(0, colon));
  std::erase_if(name, [](char letter) { return letter == '"' || letter == ' ' || letter == '\t'; });
  const bool known =
      name == "code" || name == "classes" || name == "description" || name == "features" || name == "mtg";
  return known ? name : std::string();
}

// Tabs, unless a spreadsheet has saved the file with something else.
char separator_of(std::string_view text) {
  for (RowScanner lines(text, '\t'); !lines.done() && lines.line() <= header_search_lines;
       lines.skip_line()) {
    const std::string_view line = lines.peek_line();
    const std::size_t at = line.find_first_of("\t;,|");
    if (at != std::string_view::npos && lower_case(line.substr(0, at)).find("symbol") < 2) return line[at];
  }
  return '\t';
}

class MtgReader {
 public:
  MtgReader(TreeSource& source, std::span<const TableColumn> features)
      : source_(source), features_(features) {}

  std::vector<MtgEntity> read() && {
    std::string section;
    Cells cells;
    for (RowScanner rows(source_.text(), separator_of(source_.text())); !rows.done();) {
      line_ = rows.line();
      const std::string opened = section_opened_by(rows.peek_line());
      if (!opened.empty()) section = opened;
      if (!opened.empty() || (section != "classes" && section != "mtg") ||
          trimmed(rows.peek_line()).starts_with('#')) {
        rows.skip_line();
        continue;
      }
      if (!rows.read_row(cells)) refuse("a quote is not closed; remove it");
      if (std::ranges::all_of(cells, &std::string::empty)) continue;
      if (section == "classes") {
        take_class(cells);
      } else if (places_.empty()) {
        take_header(cells);
      } else {
        take_row(cells);
      }
    }
    if (entities_.empty())
      source_.refuse("no entities follow a line \"MTG:\"; check that the file was saved whole");
    return std::move(entities_);
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    source_.refuse(fmt::format("line {}: {}", line_, cause));
  }

  void take_class(const Cells& cells) {
    const std::optional<double> scale = cells.size() > 1 ? parse_number(cells[1]) : std::nullopt;
    if (scale && *scale >= 0 && *scale < 1000) scales_[cells[0]] = static_cast<int>(*scale);
  }

  void take_header(const Cells& cells) {
    code_columns_ = std::find_if_not(cells.begin() + 1, cells.end(),
                                     [](const std::string& cell) { return cell.empty(); }) -
                    cells.begin();
    last_in_column_.assign(code_columns_, -1);
    for (const TableColumn& feature : features_) {
      const std::vector<int> places = places_named(cells, feature);
      if (places.empty() && feature.required) {
        refuse(fmt::format(
            "the entities have no feature {}. Bough needs a digitised plant, with XX, YY, ZZ and a diameter",
            feature.name));
      }
      places_.push_back(places.empty() ? -1 : places.front());
    }
  }

  void take_row(const Cells& cells) {
    const auto column = std::ranges::find_if_not(cells, &std::string::empty) - cells.begin();
    if (column >= code_columns_) refuse("the row has values but no entity code; check its tabs");
    std::string_view code = cells[column];
    // A code goes on from the last in its own column after a ^, and otherwise from the last in the column
    // before.
    const bool goes_on = code.starts_with('^');
    int before = goes_on ? last_in_column_[column] : column > 0 ? last_in_column_[column - 1] : -1;
    if (before < 0 && (goes_on || column > 0))
      refuse(in_quotes(code) + " has no entity to go on from; check its tabs");
    code.remove_prefix(goes_on ? 1 : 0);
    do {
      before = take_entities(code, before);
    } while (!code.empty());
    last_in_column_[column] = before;
    take_values(cells, entities_.back());
  }

  // Takes one relation and label, such as "+A1", off the code. "<<U5" and "++U5" stand for all up to U5.
  int take_entities(std::string_view& code, int before) {
    const std::string_view whole = code;
    const std::size_t label_start = std::min(code.find_first_not_of("/<+."), code.size());
    const std::string_view relation = code.substr(0, label_start);
    code.remove_prefix(label_start);
    const std::string_view label = code.substr(0, code.find_first_of(relations));
    code.remove_prefix(label.size());
    const std::size_t digits = label.find_last_not_of("0123456789") + 1;
    const auto scale = scales_.find(std::string(trimmed(label.substr(0, digits))));
    if (relation.empty() || scale == scales_.end())
      refuse(in_quotes(whole) + " is not a relation (/, < or +) and a symbol from CLASSES; correct it");

    const int earlier_index = before < 0 ? 0 : indices_[before];
    int index = 0;
    std::from_chars(label.data() + digits, label.data() + label.size(), index);
    const int count = relation.size() > 1 ? std::max(1, index - earlier_index) : 1;
    source_.require_within_limit(entities_.size() + count);
    for (int n = 0; n < count; ++n) {
      entities_.push_back({line_, before, scale->second, relation.front() == '+'});
      indices_.push_back(index);
      before = static_cast<int>(entities_.size()) - 1;
    }
    return before;
  }

  void take_values(const Cells& cells, MtgEntity& entity) const {
    for (std::size_t n = 0; n < places_.size(); ++n) {
      const std::string cell = places_[n] >= 0 && places_[n] < std::ssize(cells) ? cells[places_[n]] : "";
      const std::optional<double> value = entity.values.emplace_back(parse_number(cell));
      if (!cell.empty() && !(value && std::isfinite(*value)))
        refuse(fmt::format("{} is {}, which is not a finite number; correct it, or leave it blank",
                           features_[n].name, in_quotes(cell)));
    }
  }

  TreeSource& source_;
  std::span<const TableColumn> features_;
  int line_ = 0;
  std::map<std::string, int> scales_;
  std::vector<int> places_;
  std::ptrdiff_t code_columns_ = 0;
  std::vector<int> last_in_column_;
  std::vector<MtgEntity> entities_;
  std::vector<int> indices_;
};

}  // namespace

bool is_mtg(std::string_view text) {
  for (RowScanner lines(text, '\t'); !lines.done() && lines.line() <= header_search_lines;
       lines.skip_line()) {
    const std::string_view start = lines.peek_line().substr(0, 100);
    const std::string section = section_opened_by(start);
    if (section == "mtg" || (section == "code" && lower_case(start).find("form-") != std::string::npos))
      return true;
  }
  return false;
}

std::vector<MtgEntity> read_mtg_entities(TreeSource& source, std::span<const TableColumn> features) {
  return MtgReader(source, features).read();
}

}  // namespace bough
