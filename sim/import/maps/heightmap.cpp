#include "sim/import/maps/heightmap.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/error.h"
#include "core/text.h"

namespace bough {

namespace {

// UTM on WGS 84 or, beyond its reach, the polar stereographic grids.
int epsg_code_at(const Vec3& degrees) {
  if (degrees.y > 84 || degrees.y < -80) return degrees.y > 0 ? 32661 : 32761;
  const int zone = static_cast<int>((std::remainder(degrees.x, 360) + 180) / 6) % 60 + 1;
  return (degrees.y < 0 ? 32700 : 32600) + zone;
}

std::string for_a_shell(const std::filesystem::path& file) {
  std::string path = file.string();
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("/._-").find(letter) != std::string_view::npos;
  };
  if (std::ranges::all_of(path, is_plain)) return path;
  std::string quoted = "'";
  for (const char letter : path) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + "'";
}

}  // namespace

bool seems_to_be_in_degrees(const Raster& raster) {
  return raster.width < 0.05 && std::abs(raster.corner.x) <= 360 && std::abs(raster.corner.y) <= 90;
}

Unprojected in_degrees(const Raster& raster, std::string_view cause, std::string_view options) {
  constexpr double metres_per_degree = 111'200;
  const Vec3 middle =
      raster.corner + 0.5 * Vec3{raster.columns * raster.width, raster.rows * raster.depth, 0};
  const double cell = std::sqrt(raster.width * raster.depth * std::abs(std::cos(radians(middle.y))));
  return {cause, middle, metres_per_degree * cell, options};
}

void refuse_unprojected(const std::filesystem::path& file, const Unprojected& map) {
  const std::filesystem::path projected = file.parent_path() / (file.stem().string() + "_utm.tif");
  const double digit = std::pow(10, std::floor(std::log10(map.cell_size)) - 1);
  throw InputError(fmt::format(
      "{0}: {1}. Project it with GDAL, and give the result as terrain.heightmap:\n"
      "  gdalwarp {2}-t_srs EPSG:{3} -tr {4:g} {4:g} -r bilinear -ot Float32 -dstnodata -9999 {5} {6}",
      file.string(), map.cause, map.options, epsg_code_at(map.middle),
      digit * std::round(map.cell_size / digit), for_a_shell(file), for_a_shell(projected)));
}

namespace {

bool is_gap(float height) { return std::isnan(height); }

// Each cell is the mean of the known ones among four.
Raster halved(const Raster& raster) {
  Raster half{(raster.columns + 1) / 2, (raster.rows + 1) / 2, {}, 2, 2};
  std::vector<std::uint8_t> counts(half.index(0, half.rows));
  half.values.resize(counts.size());
  for (int row = 0; row < raster.rows; ++row) {
    for (int column = 0; column < raster.columns; ++column) {
      const float height = raster.values[raster.index(column, row)];
      if (is_gap(height)) continue;
      half.values[half.index(column / 2, row / 2)] += height;
      ++counts[half.index(column / 2, row / 2)];
    }
  }
  for (std::size_t n = 0; n < counts.size(); ++n)
    half.values[n] = counts[n] > 0 ? half.values[n] / static_cast<float>(counts[n])
                                   : std::numeric_limits<float>::quiet_NaN();
  return half;
}

// From ever coarser copies, so that a wide gap closes smoothly. Some height must be known.
void fill_gaps(Raster& raster) {
  if (std::ranges::none_of(raster.values, is_gap)) return;
  Raster half = halved(raster);
  fill_gaps(half);
  for (int row = 0; row < raster.rows; ++row) {
    for (int column = 0; column < raster.columns; ++column) {
      float& height = raster.values[raster.index(column, row)];
      if (is_gap(height)) height = static_cast<float>(half.at({column + 0.5, row + 0.5, 0}).value);
    }
  }
}

Raster heights_of_png(const TerrainSection& terrain, std::vector<std::string>& warnings) {
  const std::string file = terrain.heightmap.string();
  GreyImage image = read_grey_png(terrain.heightmap);
  if (std::ranges::all_of(image.raster.values, is_gap))
    throw InputError(file + ": it is transparent all over, so it has no heights");
  if (!image.has_16_bits)
    warnings.push_back(file + ": it has only 8 bits a pixel, so its slopes are terraced. Save it with 16");
  if (image.has_colour)
    warnings.push_back(
        file + ": it is in colour, and its brightness is taken for height. Export the heights in grey");
  if (!terrain.height_scale || !terrain.cell_size) {
    warnings.push_back(
        fmt::format("{}: a PNG has no scale, so white is {:g} m up and a pixel is {:g} m wide. Set "
                    "terrain.height_scale and terrain.cell_size",
                    file, terrain.height_scale.value_or(100), terrain.cell_size.value_or(1)));
  }
  return std::move(image.raster);
}

Raster heights_of_grid(const TerrainSection& terrain) {
  const std::filesystem::path& file = terrain.heightmap;
  const bool is_tiff = starts_as_tiff(first_bytes(file, 4));
  Raster raster =
      is_tiff ? read_geo_tiff(terrain) : parse_esri_grid(file, read_text(file, std::size_t{1} << 31));
  if (std::ranges::all_of(raster.values, is_gap))
    throw InputError(file.string() + ": every value is its NODATA_value, so it has no heights");
  if (!is_tiff && !terrain.cell_size && seems_to_be_in_degrees(raster)) {
    refuse_unprojected(file,
                       in_degrees(raster, "its cells seem to be degrees (if not, set terrain.cell_size)",
                                  "-s_srs EPSG:4326 "));
  }
  return raster;
}

}  // namespace

Heightmap read_heightmap(const TerrainSection& terrain, std::vector<std::string>& warnings) {
  const bool is_image =
      is_png(terrain.heightmap) || lower_case(terrain.heightmap.extension().string()) == ".png";
  Heightmap map{is_image ? heights_of_png(terrain, warnings) : heights_of_grid(terrain)};
  Raster& heights = map.heights;
  if (terrain.cell_size) heights.width = heights.depth = *terrain.cell_size;
  if (terrain.position) heights.corner = *terrain.position;
  const auto scale = static_cast<float>(terrain.height_scale.value_or(is_image ? 100 : 1));
  for (float& height : heights.values) height *= scale;

  if (const auto missing = std::ranges::count_if(heights.values, is_gap); missing > 0) {
    map.gaps.resize(heights.values.size());
    for (std::size_t n = 0; n < map.gaps.size(); ++n) map.gaps[n] = is_gap(heights.values[n]);
    fill_gaps(heights);
    warnings.push_back(
        fmt::format("{}: {} of its {} cells have no data. Nothing is scattered there, and the wind finds "
                    "them filled in",
                    terrain.heightmap.string(), missing, map.gaps.size()));
  }
  return map;
}

}  // namespace bough
