#pragma once

// The units of a stem map's heights and diameters, and the sizes that trees have.

#include "sim/import/maps/stem_map.h"

namespace bough {

inline constexpr double tallest_tree = 130;  // m; the tallest known is 116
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

// Nothing if there are none.
std::optional<double> median_of(std::vector<double> values);

}  // namespace bough
