#pragma once

#include "sim/land/land_sections.h"
#include "sim/land/raster.h"

namespace bough {

// Throws an InputError.
Heightmap read_heightmap(const TerrainSection& terrain, std::vector<std::string>& warnings);

}  // namespace bough
