#include "sim/import/maps/stem_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/text.h"
#include "core/words.h"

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
constexpr auto known_surveys = std::to_array<Survey>({{"gx", 1, 0.001}, {"spcd", 0.3048, 0.0254}});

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

}  // namespace bough
