#pragma once

#include <string_view>

#include "sim/land/land_sections.h"
#include "sim/land/raster.h"

namespace bough {

// By a file's first four bytes.
bool starts_as_tiff(std::string_view bytes);

// The terrain's heightmap, placed in metres. Its heights are in metres too, unless terrain.height_scale is to
// make them so. Cells with no data hold NaN. Throws an InputError.
Raster read_geo_tiff(const TerrainSection& terrain);

}  // namespace bough
