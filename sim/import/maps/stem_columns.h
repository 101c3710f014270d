#pragma once

// Which column of a stem map holds what.

#include "core/table.h"
#include "sim/land/land_sections.h"

namespace bough {

struct StemColumns {
  enum Index : std::uint8_t { x, y, z, height, dbh, species, tree, yaw, scale, width_scale, up };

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

}  // namespace bough
