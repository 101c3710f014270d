#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/sampling.h"
#include "core/text.h"
#include "core/units.h"
#include "sim/import/maps/stem_map.h"

namespace bough {
namespace {

// In the order of StemColumns::Index.
constexpr auto stem_columns = std::to_array<TableColumn>({
    {"x", true, "easting east utmx gx xcoord pointx xutm adjeasting"},
    {"y", true, "northing north utmy gy ycoord pointy yutm adjnorthing"},
    {"z", false, "elevation"},
    {"height", false, "h ht treeheight"},
    {"dbh", false, "diameter diam dia"},
    {"species", false, "sp spp spcode speciescode spcd latin latinname scientificname taxon"},
    {"tree", false},
    {"yaw_deg", false, "yaw"},
    {"scale", false},
    {"width_scale", false},
    {"crown_scale", false},
    {"up_x", false},
    {"up_y", false},
    {"up_z", false},
});

// Of the first of those, each of which has the key NAME_column.
constexpr std::array column_keys{&StemMapOptions::x_column,   &StemMapOptions::y_column,
                                 &StemMapOptions::z_column,   &StemMapOptions::height_column,
                                 &StemMapOptions::dbh_column, &StemMapOptions::species_column};

struct Survey {
  std::string_view mark;         // a column's name
  double height_unit, dbh_unit;  // m
};

// ForestGEO's censuses, and the US Forest Inventory and Analysis.
constexpr auto known_surveys =
    std::to_array<Survey>({{"gx", 1, 0.001}, {"spcd", metres_per_foot, metres_per_inch}});

// Those that Bough lacks count too, so that they are refused rather than passed over.
bool is_unit_of_length(std::string_view word) { return metres_in(word) || is_among(word, "dm km yd"); }

// For a name such as "Total height 2015 feet" or "DBHcm", its unit or an empty one; for any other, nothing.
std::optional<std::string> unit_if_named(std::string_view name, const TableColumn& column) {
  Words words = words_of(name.substr(0, name.find_first_of("([")));
  take_out(words, "tree stem total tot top max measured");
  std::erase_if(words, [](const std::string& word) { return word.front() <= '9'; });
  const std::string joined = fmt::to_string(fmt::join(words, ""));
  for (std::size_t length = joined.size(); length > 0; --length) {
    const std::string_view start = std::string_view(joined).substr(0, length);
    std::string rest = joined.substr(length);
    if ((start == column.name || is_among(start, column.other_names)) &&
        (rest.empty() || is_unit_of_length(rest)))
      return rest;
  }
  return std::nullopt;
}

std::string unit_of_column(std::string_view name, const TableColumn& column) {
  if (!unit_in_name(name).empty()) return std::string(unit_in_name(name));
  const Words words = words_of(name);
  if (words.size() > 1 && is_unit_of_length(words.back())) return words.back();
  return unit_if_named(name, column).value_or("");
}

std::vector<int> places_by_name(const Cells& names, std::size_t index) {
  std::vector<int> places = places_named(names, stem_columns[index]);
  if (!places.empty() || (index != StemColumns::height && index != StemColumns::dbh)) return places;
  for (int place = 0; place < std::ssize(names); ++place) {
    if (unit_if_named(names[place], stem_columns[index])) places.push_back(place);
  }
  return places;
}

std::vector<int> places_by_key(const Cells& names, const std::string& key) {
  if (const auto same = std::ranges::find(names, key); same != names.end())
    return {static_cast<int>(same - names.begin())};
  if (const std::optional<double> number = parse_number(key)) {
    if (*number >= 1 && *number <= static_cast<double>(names.size()) && *number == std::floor(*number))
      return {static_cast<int>(*number) - 1};
    return {};
  }
  return bare_name(key).empty() ? std::vector<int>() : places_named(names, {key});
}

// The line above the first row of numbers, if it could be one. Otherwise the columns are numbered.
TableHeader header_above_numbers(std::string_view text) {
  TableHeader header = find_row_of_numbers(text, 2);
  if (header.cells.empty()) return header;
  --header.line;
  RowScanner lines(text, header.separator);
  while (lines.line() < header.line) lines.skip_line();
  Cells names = header.line > 0 ? split_header(lines.peek_line(), header.separator) : Cells();
  if (names.size() < width_without_trailing_blanks(header.cells)) {
    names.clear();
    while (names.size() < header.cells.size()) names.push_back(fmt::to_string(names.size() + 1));
  }
  header.cells = std::move(names);
  return header;
}

TableHeader stem_header(std::string_view text, const StemMapOptions& options) {
  std::array wanted{stem_columns[StemColumns::x], stem_columns[StemColumns::y]};
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    const std::string& key = options.*column_keys[index];
    if (key.empty()) continue;
    if (is_number(key) || bare_name(key).empty()) return header_above_numbers(text);
    wanted[index] = {key};
  }
  const TableHeader header = find_header(text, wanted);
  return header.matches > 0 ? header : header_above_numbers(text);
}

// -1 for a column that is absent, and may be.
int place_of_column(const std::filesystem::path& file, const TableHeader& header, std::size_t index,
                    const StemMapOptions& options) {
  const TableColumn& column = stem_columns[index];
  const bool has_key = index < column_keys.size();
  const std::string key = has_key ? options.*column_keys[index] : "";
  if (key == "none" && !column.required) return -1;
  const Cells& names = header.cells;
  const std::vector<int> places = key.empty() ? places_by_name(names, index) : places_by_key(names, key);
  if (places.size() == 1) return places.front();
  if (places.empty() && key.empty() && !column.required) return -1;

  const std::string place = fmt::format("{}: line {}", file.string(), std::max(header.line, 1));
  if (!places.empty()) {
    throw InputError(fmt::format(
        "{}: both {} and {} could be its {}. {}", place, in_quotes(names[places[0]]),
        in_quotes(names[places[1]]), column.name,
        has_key ? fmt::format("Set scatter.{}_column to {} or {}", column.name, places[0] + 1, places[1] + 1)
                : "Rename or remove one"));
  }
  if (key.empty() && !places_named(names, {"longitude", true, "lon long lng"}).empty())
    throw InputError(place + ": its places are in degrees. Project them to metres, as the columns x and y");
  throw InputError(
      fmt::format("{}: no column is {}; they are {}. Set scatter.{}_column to a name or a number", place,
                  key.empty() ? "named " + in_quotes(column.name) : in_quotes(key),
                  in_quotes(fmt::to_string(fmt::join(names, ", "))), column.name));
}

constexpr double inch = 0.0254;
constexpr double centimetre = 0.01;
constexpr double millimetre = 0.001;
constexpr double thickest_tree = 12;  // m; the thickest known is 11.6

// Medians, in the file's units. Slenderness is height over diameter.
struct UsualSizes {
  std::optional<double> height, diameter, slenderness;
  double thinnest = 0, thickest = 0;
};

UsualSizes usual_sizes(const std::vector<Stem>& stems) {
  std::vector<double> heights;
  std::vector<double> diameters;
  std::vector<double> ratios;
  for (const Stem& stem : stems) {
    if (stem.height) heights.push_back(*stem.height);
    if (stem.diameter) diameters.push_back(*stem.diameter);
    if (stem.height && stem.diameter) ratios.push_back(*stem.height / *stem.diameter);
  }
  return {median_of(heights), median_of(diameters), median_of(ratios),
          diameters.empty() ? 0 : std::ranges::min(diameters),
          diameters.empty() ? 0 : std::ranges::max(diameters)};
}

double unit_of_heights(const std::string& file, const SizeUnit& height, const SizeUnit& dbh,
                       const UsualSizes& usual) {
  if (height.stated) return *height.stated;
  // Whoever measures stems in inches measures heights in feet.
  const double unit = dbh.stated ? (dbh.stated == inch ? metres_per_foot : 1) : height.customary.value_or(1);
  if (unit * usual.height.value_or(0) <= tallest_stand) return unit;
  throw InputError(
      fmt::format("{}: its heights name no unit, and their median of {:g} is too tall for {}. Set "
                  "scatter.height_units, or name the column as in height_ft",
                  file, usual.height.value_or(0), name_of_unit(unit)));
}

// A stand's median slenderness is within 25 to 160, less than the factor of ten between two units. The usual
// unit has the benefit of the doubt beyond that.
std::optional<double> unit_by_slenderness(double height_unit, double slenderness) {
  const auto is_within = [&](double unit, double least, double most) {
    return slenderness * height_unit / unit >= least && slenderness * height_unit / unit <= most;
  };
  if (height_unit == metres_per_foot && is_within(inch, 16, 220)) return inch;
  if (is_within(centimetre, 16, 220)) return centimetre;
  for (const double unit : {millimetre, 1.0}) {
    if (is_within(unit, 25, 160)) return unit;
  }
  return std::nullopt;
}

std::optional<double> unit_by_thickness(const SizeUnit& dbh, const UsualSizes& usual) {
  const bool could_be_cm = usual.diameter <= 120 && usual.thickest <= 300 && usual.thickest >= 2.5;
  // A census in mm starts at 10, but so do some in cm.
  if (could_be_cm && dbh.customary == millimetre && usual.thinnest >= 10) return std::nullopt;
  if (could_be_cm && dbh.customary != inch) return centimetre;
  return usual.thickest >= 2.5 ? dbh.customary : std::nullopt;
}

double unit_of_diameters(const std::string& file, double height_unit, const SizeUnit& dbh,
                         const UsualSizes& usual, std::vector<std::string>& warnings) {
  if (dbh.stated || !usual.diameter) return dbh.stated.value_or(1);
  const std::optional<double> unit = usual.slenderness ? unit_by_slenderness(height_unit, *usual.slenderness)
                                                       : unit_by_thickness(dbh, usual);
  constexpr std::string_view mend = "Set scatter.dbh_units, or name the column as in dbh_mm";
  if (!unit) {
    throw InputError(fmt::format(
        "{}: its diameters name no unit, and a median of {:g} and a largest of {:g} do not show that they "
        "are cm{}. {}",
        file, *usual.diameter, usual.thickest, usual.slenderness ? " on trees of its heights" : "", mend));
  }
  if (!usual.slenderness || unit != centimetre)
    warnings.push_back(fmt::format("{}: its diameters are taken to be in {}. {}", file,
                                   unit == inch ? "inches" : name_of_unit(*unit), mend));
  return *unit;
}

void require_a_trees_size(const std::string& file, const Stem& stem) {
  const auto refuse = [&](const std::string& size, std::string_view keys) {
    throw InputError(fmt::format("{}: line {}: no tree is {}. Correct it, write NA, or set {}", file,
                                 stem.line, size, keys));
  };
  if (stem.height > tallest_surveyed)
    refuse(fmt::format("{:g} m tall", stem.height.value_or(0)), "scatter.height_units");
  if (stem.diameter > thickest_tree)
    refuse(fmt::format("{:g} m thick", stem.diameter.value_or(0)), "scatter.dbh_units");
  if (!stem.height || !stem.diameter) return;
  // In a sapling, breast height is at the very tip.
  constexpr double tallest_sapling = 3;  // m
  const double slenderness = *stem.height / *stem.diameter;
  if (slenderness < 1 || slenderness > (*stem.height > tallest_sapling ? 500 : 2000)) {
    refuse(fmt::format("{:g} m tall and {:g} m thick", *stem.height, *stem.diameter),
           "scatter.height_units and scatter.dbh_units");
  }
}

}  // namespace

StemColumns find_stem_columns(const std::filesystem::path& file, std::string_view text,
                              const StemMapOptions& options) {
  StemColumns found{stem_header(text, options)};
  const Cells& names = found.header.cells;
  if (names.empty())
    throw InputError(file.string() + ": it has no stems. A stem map is a table with the columns x and y");
  for (std::size_t index = 0; index < stem_columns.size(); ++index) {
    const int place = place_of_column(file, found.header, index, options);
    found.places.push_back({place, place < 0 ? "" : unit_of_column(names[place], stem_columns[index])});
  }
  ColumnPlace& z = found.places[StemColumns::z];
  if (z.place == found.places[StemColumns::height].place) z = {};
  found.z_may_be_top = z.place >= 0 && !bare_name(names[z.place]).starts_with("elev");
  for (const auto& [mark, height_unit, dbh_unit] : known_surveys) {
    if (places_named(names, {mark}).empty()) continue;
    found.customary_height_unit = height_unit;
    found.customary_dbh_unit = dbh_unit;
  }
  return found;
}

std::optional<int> stem_map_header_line(std::string_view text) {
  const TableHeader header = find_header(text, stem_columns);
  const auto has = [&](std::size_t index) { return !places_by_name(header.cells, index).empty(); };
  const bool has_parents = !places_named(header.cells, {"parent", true, "parent_id"}).empty();
  const bool has_tags = !places_named(header.cells, {"tree", true, "tree_id tag"}).empty();
  const bool has_stems =
      has_tags || has(StemColumns::height) || has(StemColumns::dbh) || has(StemColumns::species);
  return header.matches == 2 && has_stems && !has_parents ? std::optional(header.line) : std::nullopt;
}

void convert_sizes(const ScatterSection& scatter, const SizeUnit& height, const SizeUnit& dbh,
                   std::vector<Stem>& stems, std::vector<std::string>& warnings) {
  const std::string file = scatter.stem_map.string();
  const UsualSizes usual = usual_sizes(stems);
  const double height_unit = unit_of_heights(file, height, dbh, usual);
  const double dbh_unit = unit_of_diameters(file, height_unit, dbh, usual, warnings);
  for (Stem& stem : stems) {
    if (stem.height) *stem.height *= height_unit;
    if (stem.diameter) *stem.diameter *= dbh_unit;
    require_a_trees_size(file, stem);
  }
  // A header may be wrong too. A key is believed.
  if (!usual.slenderness || scatter.reading.dbh_units != LengthUnit::from_file) return;
  const double slenderness = *usual.slenderness * height_unit / dbh_unit;
  if (slenderness >= 10 && slenderness <= 400) return;
  throw InputError(fmt::format(
      "{}: with heights in {} and diameters in {}, its usual stem is {:.3g} times as tall as it is "
      "thick, as in no stand. Set scatter.height_units and scatter.dbh_units",
      file, name_of_unit(height_unit), name_of_unit(dbh_unit), slenderness));
}

}  // namespace bough
