#include "sim/import/maps/stem_map.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "sim/import/repair.h"
#include "sim/land/scatter.h"

namespace bough {
namespace {

bool is_unmeasured(std::string_view cell) {
  return cell.empty() || is_among(lower_case(cell), "na n/a #n/a nan null none - . ?");
}

class StemReader {
 public:
  using enum StemColumns::Index;

  StemReader(const ScatterSection& scatter, const Table& table) : scatter_(scatter), table_(table) {
    // A survey's column "tree" holds each stem's own tag.
    bool has_names = false;
    for (int row = 0; row < table.rows(); ++row) {
      has_names = has_names || is_a_tree(name_in(row, tree));
      has_grass_ = has_grass_ || is_grass(row);
    }
    const bool is_keyed = !scatter.reading.species_column.empty();
    names_at_ = has_names && !table.has(species) && !is_keyed ? tree : species;
    const LengthUnit given = scatter.reading.position_units;
    position_unit_.x = unit_of(x, given, "position").value_or(1);
    position_unit_.y = unit_of(y, given, "position").value_or(position_unit_.x);
    position_unit_.z = unit_of(z, given, "position").value_or(position_unit_.x);
  }

  // m, by a key or else by the header.
  std::optional<double> unit_of(int column, LengthUnit given, std::string_view key) const {
    if (given != LengthUnit::from_file) return ImportOptions{.units = given}.length_unit(1);
    const std::string_view unit = table_.unit(column);
    if (is_unmeasured(unit)) return std::nullopt;
    if (const std::optional<double> metres = metres_in(unit)) return metres;
    table_.refuse_column(column, fmt::format("the unit {} is unknown. Use m, cm, mm, in or ft, there or in "
                                             "scatter.{}_units",
                                             in_quotes(unit), key));
  }

  // `bough scatter` writes trees and grass into one file.
  bool is_wanted(int row) const { return !has_grass_ || is_grass(row) == scatter_.grass; }

  bool has_position(int row) const {
    return has(row, x) && has(row, y) && !(is_code(row, x) && table_.text(row, x) == table_.text(row, y));
  }

  // Its sizes are still in the file's units.
  Stem read(int row) const {
    Stem stem{.x = coordinate(row, x), .y = coordinate(row, y), .line = table_.line_of(row)};
    if (has(row, z)) stem.z = coordinate(row, z);
    if (has(row, yaw)) stem.yaw_deg = std::fmod(table_.number(row, yaw), 360);
    stem.scale = factor(row, scale);
    stem.width_scale = factor(row, width_scale);
    stem.crown_scale = factor(row, crown_scale);
    if (!stem.scale) {
      stem.height = size(row, height);
      stem.diameter = size(row, dbh);
    }
    if (has(row, up))
      stem.up = {table_.number(row, up), table_.number(row, up + 1), table_.number(row, up + 2)};
    if (stem.up && !std::isnormal(norm(*stem.up)))
      table_.refuse_cell(row, up, "starts a direction of no length");
    if (has(row, names_at_)) stem.species = name_in(row, names_at_);
    return stem;
  }

 private:
  bool has(int row, int column) const { return !is_unmeasured(table_.text(row, column)); }

  bool is_code(int row, int column) const {
    const std::optional<double> value = parse_number(table_.text(row, column));
    return value == -999 || value == -9999 || value == -99999 ||
           (column > z && (value == -9 || value == -99));
  }

  std::string_view name_in(int row, int column) const {
    const std::string_view name = table_.text(row, column);
    return name.substr(name.starts_with('\'') ? 1 : 0);  // see csv_text()
  }

  bool is_a_tree(std::string_view name) const {
    return std::ranges::count(scatter_.trees, lower_case(name), lower_case) > 0;
  }

  bool is_grass(int row) const { return table_.text(row, tree) == "grass" && !is_a_tree("grass"); }

  double coordinate(int row, int column) const {
    const double metres = position_unit_[column] * table_.number(row, column);
    if (std::abs(metres) <= 1e8) return metres;
    table_.refuse_cell(
        row, column,
        in_quotes(table_.text(row, column)) + " is beyond any map. Write NA for what was not measured");
  }

  std::optional<double> factor(int row, int column) const {
    if (!has(row, column)) return std::nullopt;
    const double value = table_.number(row, column);
    if (value >= least_scale && value <= most_scale) return value;
    table_.refuse_cell(row, column, fmt::format("must be from {:g} to {:g}", least_scale, most_scale));
  }

  // Surveys write 0 or a row of nines for what was not measured.
  std::optional<double> size(int row, int column) const {
    const double value = has(row, column) && !is_code(row, column) ? table_.number(row, column) : 0;
    if (value >= 0) return value > 0 ? std::optional(value) : std::nullopt;
    table_.refuse_cell(
        row, column,
        in_quotes(table_.text(row, column)) + " is no tree's size. Write NA for what was not measured");
  }

  const ScatterSection& scatter_;
  const Table& table_;
  Vec3 position_unit_;  // m
  int names_at_;
  bool has_grass_ = false;
};

// In a survey on a map, that is what a spreadsheet or a GPS makes of no position.
void leave_out_those_at_zero(std::vector<Stem>& stems, Tally& unplaced) {
  constexpr double nearest_map_coordinate = 1e4;  // m
  const auto is_at_zero = [](const Stem& stem) { return stem.x == 0 && stem.y == 0; };
  const auto is_on_a_map = [](const Stem& stem) {
    return std::hypot(stem.x, stem.y) > nearest_map_coordinate;
  };
  const auto mapped = std::ranges::count_if(stems, is_on_a_map);
  if (mapped == 0 || mapped + std::ranges::count_if(stems, is_at_zero) < std::ssize(stems)) return;
  for (const Stem& stem : stems) {
    if (is_at_zero(stem)) unplaced.add(stem.line);
  }
  std::erase_if(stems, is_at_zero);
}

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

}  // namespace

StemMap read_stem_map(const ScatterSection& scatter, std::vector<std::string>& warnings) {
  constexpr int most_stems = 5'000'000;
  const std::string file = scatter.stem_map.string();
  const std::string text = read_text(scatter.stem_map, std::size_t{1} << 30);
  const StemMapOptions& options = scatter.reading;
  const StemColumns columns = find_stem_columns(scatter.stem_map, text, options);
  const Table table(scatter.stem_map, text, columns.header, most_stems, columns.places);
  const StemReader reader(scatter, table);
  std::vector<Stem> stems;
  Tally unplaced;
  for (int row = 0; row < table.rows(); ++row) {
    if (!reader.is_wanted(row)) continue;
    reader.has_position(row) ? stems.push_back(reader.read(row)) : unplaced.add(table.line_of(row));
  }
  leave_out_those_at_zero(stems, unplaced);
  if (stems.empty()) {
    throw InputError(file + (unplaced.count == 0 ? ": it has no stems"
                                                 : ": no row has a position. Fill in x and y, or set "
                                                   "scatter.x_column and scatter.y_column"));
  }
  if (unplaced.count > 0) {
    warnings.push_back(
        fmt::format("{}: left out {} of its {} stems for having no position, the first on line {}", file,
                    unplaced.count, unplaced.count + std::ssize(stems), unplaced.first_place));
  }
  if (scatter.grass) return {std::move(stems)};
  check_places(file, stems, warnings);
  convert_sizes(
      scatter,
      {reader.unit_of(StemColumns::height, options.height_units, "height"), columns.customary_height_unit},
      {reader.unit_of(StemColumns::dbh, options.dbh_units, "dbh"), columns.customary_dbh_unit}, stems,
      warnings);
  return {std::move(stems), columns.z_may_be_top};
}

}  // namespace bough
