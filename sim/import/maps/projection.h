#pragma once

// Bough simulates in metres on the ground, and leaves the projecting of rasters to GDAL.

#include <string_view>

#include "sim/land/raster.h"

namespace bough {

struct Unprojected {
  std::string_view cause;    // such as "it is in degrees"
  Vec3 middle;               // degrees east and north
  double cell_size = 0;      // m on the ground
  std::string_view options;  // of gdalwarp, for what the file leaves unsaid; each with a space after it
};

// For a file that does not say. No map in metres has such small cells so near its origin.
bool seems_to_be_in_degrees(const Raster& raster);

// With the middle and the cells of a raster in degrees.
Unprojected in_degrees(const Raster& raster, std::string_view cause, std::string_view options);

// Throws an InputError with the command that projects the file into its own zone of UTM.
[[noreturn]] void refuse_unprojected(const std::filesystem::path& file, const Unprojected& map);

}  // namespace bough
