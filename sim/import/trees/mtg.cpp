// A digitised plant in a multiscale tree graph. An entity of the finest digitised scale is a cylinder that
// ends at its coordinates. A coarser one, such as an axis, gives the point where its first part starts.

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <span>

#include "core/table.h"
#include "core/text.h"
#include "sim/import/mtg_sections.h"
#include "sim/import/trees/tree_format.h"

namespace bough {
namespace {

// The syntax of a multiscale tree graph, as AMAPmod, OpenAlea and their kin write it.

struct MtgEntity {
  int line = 0;
  int before = -1;  // the entity that it is part of, follows or branches from
  int scale = 0;    // 1 is a plant; finer scales are higher
  bool branches = false;
  std::vector<std::optional<double>> values;  // of the features asked for; empty if the line is another's
};

constexpr std::string_view relations = "/<+";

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

// In the file's order, in which `before` is always earlier. Refuses a file without the required features.
std::vector<MtgEntity> read_mtg_entities(TreeSource& source, std::span<const TableColumn> features) {
  return MtgReader(source, features).read();
}

constexpr auto features =
    std::to_array<TableColumn>({{"XX", true, "x"},
                                {"YY", true, "y"},
                                {"ZZ", true, "z"},
                                {"TopDia", false, "TopDiameter Diameter Diam Dia BotDia BottomDiameter"},
                                {"radius", false, "TopRadius"}});
constexpr int diameter = 3;
constexpr int radius = 4;

std::optional<Vec3> point_of(const TreeSource& source, const MtgEntity& entity) {
  if (entity.values.empty()) return std::nullopt;
  const auto& x = entity.values[0];
  const auto& y = entity.values[1];
  const auto& z = entity.values[2];
  if (x && y && z) return to_z_up({*x, *y, *z}, source.options().up_axis);
  if (!x && !y && !z) return std::nullopt;
  source.refuse(fmt::format(
      "line {}: give all of XX, YY and ZZ, or none; check that the file was saved whole", entity.line));
}

std::optional<double> radius_of(const MtgEntity& entity) {
  if (entity.values.empty()) return std::nullopt;
  const std::optional<double>& width = entity.values[diameter];
  return width ? *width / 2 : entity.values[radius];
}

// Where the wood has got to at an entity.
struct Growth {
  int plant = -1;
  std::optional<Vec3> point;
  std::optional<std::int64_t> cylinder;
  double radius = 0;
};

// In the file's own units.
std::vector<ListedTree> list_plants(const TreeSource& source, const std::vector<MtgEntity>& entities) {
  int finest = -1;
  for (const MtgEntity& entity : entities) {
    if (point_of(source, entity)) finest = std::max(finest, entity.scale);
  }
  std::vector<ListedTree> plants;
  std::vector<Growth> growth(entities.size());
  for (int n = 0; n < std::ssize(entities); ++n) {
    const MtgEntity& entity = entities[n];
    Growth& here = growth[n];
    if (entity.before >= 0) here = growth[entity.before];
    if (here.plant < 0 || (entity.scale <= 1 && finest > 1)) {
      here = {static_cast<int>(plants.size())};
      plants.emplace_back();
    }
    if (entity.scale > finest) continue;
    const std::optional<Vec3> start = here.point;
    if (const std::optional<Vec3> point = point_of(source, entity)) here.point = point;
    here.radius = radius_of(entity).value_or(entity.branches ? 0 : here.radius);
    if (entity.scale < finest || !start) continue;
    plants[here.plant].cylinders.push_back(
        {entity.line,
         n,
         here.cylinder,
         {.start = *start, .end = here.point.value_or(*start), .radius = here.radius}});
    here.cylinder = n;
  }
  std::erase_if(plants, [](const ListedTree& plant) { return plant.cylinders.empty(); });
  if (plants.empty())
    source.refuse("fewer than two of a plant's entities have XX, YY and ZZ, so it has no shape");
  return plants;
}

// The format has no units. Digitisers mostly use centimetres, with diameters in those or in millimetres.
void convert_to_metres(std::vector<ListedTree>& plants, const ImportOptions& options) {
  constexpr double largest_in_metres = 40;
  constexpr double largest_in_centimetres = 4000;
  constexpr double stoutest = 0.05;  // a stem's radius over its plant's size
  double size = 0;
  double stoutness = 0;
  for (const ListedTree& plant : plants) {
    Bounds bounds;
    double thickest = 0;
    for (const ListedCylinder& entry : plant.cylinders) {
      bounds.include(entry.shape.start);
      bounds.include(entry.shape.end);
      thickest = std::max(thickest, entry.shape.radius);
    }
    if (bounds.longest_side() <= size) continue;
    size = bounds.longest_side();
    stoutness = thickest / size;
  }
  const double unit = options.length_unit(size < largest_in_metres        ? 1
                                          : size < largest_in_centimetres ? 0.01
                                                                          : 0.001);
  double radius_unit = unit;
  for (const double smaller : {0.01, 0.001}) {
    if (stoutness * radius_unit / unit > stoutest) radius_unit = std::min(radius_unit, smaller);
  }
  radius_unit = ImportOptions{.radius_units = options.radius_units}.radius_unit(radius_unit);

  for (ListedTree& plant : plants) {
    for (ListedCylinder& entry : plant.cylinders) {
      entry.shape = {.start = unit * entry.shape.start,
                     .end = unit * entry.shape.end,
                     .radius = radius_unit * entry.shape.radius};
    }
  }
  if (options.units != LengthUnit::from_file && options.radius_units != LengthUnit::from_file) return;
  plants.front().warnings.push_back(
      fmt::format("an MTG names no units, so its coordinates are taken as {} and its diameters as {}; if "
                  "that is wrong, set "
                  "tree.units and tree.radius_units",
                  name_of_unit(unit), name_of_unit(radius_unit)));
}

std::vector<ListedTree> read_mtg(TreeSource& source) {
  std::vector<ListedTree> plants = list_plants(source, read_mtg_entities(source, features));
  const auto has_radius = [](const ListedCylinder& entry) { return entry.shape.radius != 0; };
  if (std::ranges::none_of(plants.front().cylinders, has_radius))
    source.refuse("its entities have no diameters; give them in a feature named TopDia or Diameter");
  convert_to_metres(plants, source.options());
  return plants;
}

}  // namespace

extern constinit const TreeFormat mtg_format{
    .name = "MTG",
    .hallmark = "the features XX, YY, ZZ and TopDia",
    .resemblance = [](TreeSource& source) { return is_mtg(source.text()) ? 1.0 : 0.0; },
    .read = read_mtg,
    .has_no_end_mark = true};

}  // namespace bough
