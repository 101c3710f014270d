#include "sim/import/maps/projection.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/error.h"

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

}  // namespace bough
