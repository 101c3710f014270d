#pragma once

// Heightmaps in all their formats.

#include <array>
#include <string_view>

#include "sim/land/land_sections.h"
#include "sim/land/raster.h"

namespace bough {

// Bough simulates in metres on the ground, and leaves the projecting of rasters to GDAL.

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

// What rasters hold where they have no data.
inline constexpr std::array usual_gap_marks{-9999.0F, -32767.0F, -32768.0F, -99999.0F, -999999.0F};

// From the text of an ESRI ASCII grid, as read_text gives it. Cells with no data hold NaN. Throws an
// InputError that names `file`.
Raster parse_esri_grid(const std::filesystem::path& file, std::string_view text);

// By a file's first four bytes.
bool starts_as_tiff(std::string_view bytes);

// The terrain's heightmap, placed in metres. Its heights are in metres too, unless terrain.height_scale is to
// make them so. Cells with no data hold NaN. Throws an InputError.
Raster read_geo_tiff(const TerrainSection& terrain);

// Throws an InputError.
Heightmap read_heightmap(const TerrainSection& terrain, std::vector<std::string>& warnings);

}  // namespace bough
