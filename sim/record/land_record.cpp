#include "sim/record/land_record.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/record/layout.h"

namespace bough {
namespace {

std::string meadow_path(std::size_t index) { return fmt::format("meadows/{}", index); }

void describe_heightmap(hdf5::File& file, const Raster& heights, const Air& air, Bounds shown) {
  constexpr std::size_t small_enough = 1 << 20;
  if (air.flow) shown.include(air.flow->grid.bounds());
  shown = turned({shown.low - shown.size(), shown.high + shown.size()}, air.to_tunnel.inverse());
  const Raster part = heights.values.size() <= small_enough ? heights : heights.cropped(shown);
  file.write("terrain/heights", part.values,
             {static_cast<std::size_t>(part.rows), static_cast<std::size_t>(part.columns)}, "m");
  file.write("terrain/corner", std::vector{part.corner.x, part.corner.y, part.corner.z}, "m");
  file.write("terrain/cell_size", std::vector{part.width, part.depth}, "m");
}

Heightmap read_heights(const hdf5::File& file) {
  const hdf5::Shape shape = file.shape("terrain/heights");
  const std::vector<double> corner = file.read<double>("terrain/corner", 0, 3);
  const std::vector<double> cell = file.read<double>("terrain/cell_size", 0, 2);
  const double values = shape.size() == 2 ? static_cast<double>(shape[0]) * static_cast<double>(shape[1]) : 0;
  if (values < 1 || values > most_raster_values || !(cell[0] > 0) || !(cell[1] > 0))
    file.refuse("terrain", "must hold a grid of heights");
  return {{static_cast<int>(shape[1]),
           static_cast<int>(shape[0]),
           {corner[0], corner[1], corner[2]},
           cell[0],
           cell[1],
           file.read<float>("terrain/heights", 0, shape[0], {shape[1]})}};
}

void describe_meadow(hdf5::File& file, const std::string& path, const Meadow& meadow) {
  file.set_number(path, "height", meadow.height);
  const Columns tufts(file, path, meadow.tufts, {});
  tufts.write_positions("position", &ScatterPoint::position);
  tufts.write("up", &ScatterPoint::up);
  tufts.write("yaw_deg", &ScatterPoint::yaw_deg, "deg");
  tufts.write("scale", &ScatterPoint::scale);
}

Meadow read_meadow(const hdf5::File& file, const std::string& path) {
  const auto positions = file.read_all<Vec3>(path + "/position");
  const auto ups = file.read<Vec3f>(path + "/up", 0, positions.size());
  const auto yaws = file.read<float>(path + "/yaw_deg", 0, positions.size());
  const auto scales = file.read<float>(path + "/scale", 0, positions.size());
  Meadow meadow{file.number(path, "height")};
  for (std::size_t n = 0; n < positions.size(); ++n)
    meadow.tufts.push_back(
        {positions[n], ups[n], ups[n], yaws[n], scales[n], 0, 1, 1, 0, static_cast<std::int64_t>(n)});
  return meadow;
}

}  // namespace

void describe_land(hdf5::File& file, const Landscape& land, const Air& air, const Bounds& wake) {
  if (land.terrain) {
    if (const std::optional<Heightmap>& map = land.terrain->map())
      describe_heightmap(file, map->heights, air, wake);
  }
  for (std::size_t n = 0; n < land.meadows.size(); ++n)
    describe_meadow(file, meadow_path(n), *land.meadows[n]);
}

Landscape read_land(const hdf5::File& file, const Experiment& experiment) {
  Landscape land;
  if (experiment.has_terrain()) {
    std::optional<Heightmap> map;
    if (!experiment.terrain.heightmap.empty()) map = read_heights(file);
    land.terrain = std::make_shared<const Terrain>(experiment.terrain, experiment.shapes, std::move(map));
  }
  while (file.has(meadow_path(land.meadows.size())))
    land.meadows.push_back(
        std::make_shared<const Meadow>(read_meadow(file, meadow_path(land.meadows.size()))));
  return land;
}

}  // namespace bough
