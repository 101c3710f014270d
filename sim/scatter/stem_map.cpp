#include "sim/scatter/stem_map.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/table.h"
#include "core/text.h"
#include "sim/input/import_options.h"
#include "sim/scatter/spacing.h"

namespace bough {
namespace {

enum StemColumn : std::uint8_t {
  x_at,
  y_at,
  z_at,
  yaw_at,
  scale_at,
  height_at,
  diameter_at,
  tree_at,
  species_at,
  up_at
};

constexpr auto stem_columns = std::to_array<TableColumn>({{"x", true, "easting east utmx gx"},
                                                          {"y", true, "northing north utmy gy"},
                                                          {"z", false, "elevation"},
                                                          {"yaw_deg", false, "yaw"},
                                                          {"scale", false},
                                                          {"height", false, "h ht treeheight"},
                                                          {"dbh", false, "diameter"},
                                                          {"tree", false},
                                                          {"species", false, "sp"},
                                                          {"up_x", false},
                                                          {"up_y", false},
                                                          {"up_z", false}});

bool has_unit(const Table& table, int column) {
  return !table.unit(column).empty() && table.unit(column) != "-";
}

class StemReader {
 public:
  StemReader(const ScatterSection& scatter, const Table& table) : scatter_(scatter), table_(table) {
    // A survey's column "tree" holds each stem's own tag.
    bool has_names = false;
    for (int row = 0; row < table.rows(); ++row) {
      has_names = has_names || index_of(table.text(row, tree_at));
      has_grass_ = has_grass_ || is_grass(row);
    }
    names_at_ = has_names && !table.has(species_at) ? tree_at : species_at;
  }

  // `bough scatter` writes trees and grass into one file.
  bool is_wanted(int row) const { return !has_grass_ || is_grass(row) == scatter_.grass; }

  Stem read(int row) const {
    Stem stem{length(row, x_at, "m", -1e8), length(row, y_at, "m", -1e8)};
    stem.line = table_.line_of(row);
    if (has(row, z_at)) stem.z = length(row, z_at, "m", -1e8);
    if (has(row, yaw_at)) stem.yaw_deg = std::fmod(table_.number(row, yaw_at), 360);
    if (has(row, scale_at)) stem.scale = table_.number(row, scale_at);
    if (stem.scale && (*stem.scale < least_scale || *stem.scale > most_scale))
      table_.refuse_cell(row, scale_at, fmt::format("must be from {:g} to {:g}", least_scale, most_scale));
    stem.height = size(row, height_at, "m");
    stem.diameter = size(row, diameter_at, "cm");
    if (has(row, up_at))
      stem.up = {table_.number(row, up_at), table_.number(row, up_at + 1), table_.number(row, up_at + 2)};
    if (stem.up && !std::isnormal(norm(*stem.up)))
      table_.refuse_cell(row, up_at, "starts a direction of no length");
    if (scatter_.trees.size() < 2 || !has(row, names_at_)) return stem;
    stem.tree = index_of(table_.text(row, names_at_));
    if (stem.tree) return stem;
    table_.refuse_cell(row, names_at_,
                       fmt::format("{} is none of scatter.trees ({}). Add a [[tree]] of that name",
                                   in_quotes(table_.text(row, names_at_)), fmt::join(scatter_.trees, ", ")));
  }

 private:
  bool has(int row, int column) const {
    const std::string text = lower_case(table_.text(row, column));
    return !text.empty() && text != "na" && text != "n/a" && text != "nan" && text != "-";
  }

  bool is_grass(int row) const { return table_.text(row, tree_at) == "grass" && !index_of("grass"); }

  // Surveys write 0 for what was not measured.
  std::optional<double> size(int row, int column, std::string_view usual_unit) const {
    const double value = has(row, column) ? length(row, column, usual_unit, 0) : 0;
    return value > 0 ? std::optional(value) : std::nullopt;
  }

  double length(int row, int column, std::string_view usual_unit, double least) const {
    const std::string_view unit = has_unit(table_, column) ? table_.unit(column) : usual_unit;
    const std::optional<double> metres = metres_in(unit);
    if (!metres)
      table_.refuse_column(column,
                           fmt::format("the unit {} is unknown; use m, cm, mm, in or ft", in_quotes(unit)));
    const double value = *metres * table_.number(row, column);
    if (value < least || value > 1e8)
      table_.refuse_cell(row, column,
                         fmt::format("{} is not from {:g} to 1e8 m. Write NA for what was not measured",
                                     in_quotes(table_.text(row, column)), least));
    return value;
  }

  std::optional<int> index_of(std::string_view name) const {
    const std::vector<std::string>& trees = scatter_.trees;
    if (name.starts_with('\'')) name.remove_prefix(1);  // see csv_text()
    auto found = std::ranges::find(trees, name);
    if (found == trees.end()) found = std::ranges::find(trees, lower_case(name), lower_case);
    return found == trees.end() ? std::nullopt : std::optional(static_cast<int>(found - trees.begin()));
  }

  const ScatterSection& scatter_;
  const Table& table_;
  int names_at_;
  bool has_grass_ = false;
};

void check_places(const std::string& file, const std::vector<Stem>& stems,
                  std::vector<std::string>& warnings) {
  constexpr double least_apart = 0.01;   // m
  constexpr double smallest_plot = 0.2;  // m; as degrees, some 20 km
  Bounds plot;
  Neighbours earlier(least_apart, Neighbours::Measure::in_plan, stems.size());
  for (const Stem& stem : stems) plot.include(Vec3{stem.x, stem.y, 0});
  if (const double span = plot.longest_side();
      span > 0 && span < smallest_plot && norm(plot.centre()) < 400) {
    throw InputError(fmt::format(
        "{}: its stems span only {:.2g}, so x and y seem to be degrees. Project them to metres", file, span));
  }
  std::vector<int> doubled;
  for (const Stem& stem : stems) {
    if (earlier.has_any_near({stem.x, stem.y, 0})) {
      doubled.push_back(stem.line);
    } else {
      earlier.add({stem.x, stem.y, 0});
    }
  }
  if (doubled.empty()) return;
  warnings.push_back(fmt::format(
      "{}: {} of its stems stand where another does, the first on line {}. Each is planted as a whole "
      "tree, unless scatter.min_spacing drops it",
      file, doubled.size(), doubled.front()));
}

void warn_of_guesses(const ScatterSection& scatter, const Table& table, const std::vector<Stem>& stems,
                     std::vector<std::string>& warnings) {
  const std::string file = scatter.stem_map.string();
  const auto unnamed = std::ranges::count_if(stems, [](const Stem& stem) { return !stem.tree; });
  if (scatter.trees.size() > 1 && unnamed > 0) {
    warnings.push_back(
        fmt::format("{}: {} of its {} stems name no species, so theirs is drawn at random. A column "
                    "`species` may hold {}",
                    file, unnamed, stems.size(), fmt::join(scatter.trees, " or ")));
  }
  const auto unsized = std::ranges::count_if(
      stems, [](const Stem& stem) { return !stem.scale && !stem.height && !stem.diameter; });
  if (unsized > 0) {
    warnings.push_back(
        fmt::format("{}: {} of its {} stems have no height, dbh or scale, so scatter.scale sizes them", file,
                    unsized, stems.size()));
  }
  const auto is_sized_by_diameter = [](const Stem& stem) {
    return stem.diameter && !stem.height && !stem.scale;
  };
  if (!has_unit(table, diameter_at) && std::ranges::any_of(stems, is_sized_by_diameter))
    warnings.push_back(file +
                       ": its diameters are taken to be in cm. Name the column dbh_cm, dbh_mm or dbh_m");
}

}  // namespace

std::vector<Stem> read_stem_map(const ScatterSection& scatter, std::vector<std::string>& warnings) {
  constexpr int most_stems = 5'000'000;
  const std::string text = read_text(scatter.stem_map, std::size_t{1} << 30);
  const Table table(scatter.stem_map, text, stem_columns, most_stems);
  const StemReader reader(scatter, table);
  std::vector<Stem> stems;
  for (int row = 0; row < table.rows(); ++row) {
    if (reader.is_wanted(row)) stems.push_back(reader.read(row));
  }
  if (stems.empty()) throw InputError(scatter.stem_map.string() + ": it has no stems");
  if (scatter.grass) return stems;
  check_places(scatter.stem_map.string(), stems, warnings);
  warn_of_guesses(scatter, table, stems, warnings);
  return stems;
}

}  // namespace bough
