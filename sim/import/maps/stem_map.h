#pragma once

#include <optional>

#include "core/table.h"
#include "sim/land/land_sections.h"

namespace bough {

// One row of a stem map. What it leaves out, the scatter decides.
struct Stem {
  double x = 0, y = 0;  // m
  std::optional<double> z, yaw_deg, scale, width_scale, crown_scale;
  std::optional<double> height, diameter;  // m; the second at breast height
  std::string species;                     // as the file has it
  std::optional<int> tree;                 // among the scatter's, once match_species() has found it
  std::optional<Vec3> up;
  int line = 0;
};

struct StemMap {
  std::vector<Stem> stems;    // at least one
  bool z_may_be_top = false;  // by its name
};

// Throws an InputError.
StemMap read_stem_map(const ScatterSection& scatter, std::vector<std::string>& warnings);

// Which column of a stem map holds what.

struct StemColumns {
  enum Index : std::uint8_t { x, y, z, height, dbh, species, tree, yaw, scale, width_scale, crown_scale, up };

  TableHeader header;
  std::vector<ColumnPlace> places;  // by Index; `up` has three
  // m, that a known kind of survey uses without saying so.
  std::optional<double> customary_height_unit, customary_dbh_unit;
  bool z_may_be_top = false;  // by its name
};

// Throws an InputError.
StemColumns find_stem_columns(const std::filesystem::path& file, std::string_view text,
                              const StemMapOptions& options);

// The line of a header that names a place and a size or a species, and no parent as a tree's table would.
std::optional<int> stem_map_header_line(std::string_view text);

// The units of a stem map's heights and diameters, and the sizes that trees have.

inline constexpr double tallest_surveyed = 130;  // m; the tallest known is 116
// m. Hardly any stand has a median over this, so such numbers are more likely feet, or no heights at all.
inline constexpr double tallest_stand = 50;

// m in one unit of a column.
struct SizeUnit {
  std::optional<double> stated;     // by a key or the header
  std::optional<double> customary;  // in that kind of survey
};

// Turns sizes from the file's units into metres. Throws an InputError if a unit is in doubt, or for a size
// that no tree has.
void convert_sizes(const ScatterSection& scatter, const SizeUnit& height, const SizeUnit& dbh,
                   std::vector<Stem>& stems, std::vector<std::string>& warnings);

}  // namespace bough
