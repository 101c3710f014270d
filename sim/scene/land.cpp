#include "sim/scene/land.h"

#include <fmt/core.h>

#include <numeric>

#include "core/error.h"
#include "core/text.h"
#include "sim/import/maps/heightmap.h"
#include "sim/land/terrain.h"

namespace bough {
namespace {

bool overlap_in_plan(const Bounds& a, const Bounds& b) {
  return a.low.x <= b.high.x && b.low.x <= a.high.x && a.low.y <= b.high.y && b.low.y <= a.high.y;
}

Bounds sampled_land(const Landscape& land, const Yaw<double>& to_tunnel, Bounds box, int steps_x,
                    int steps_y) {
  const Vec3 size = box.size();
  const Vec3 corner = box.low;
  box.low.z = land.terrain ? Bounds::far : 0;
  box.high.z = -box.low.z;
  if (!land.terrain) return box;
  for (int j = 0; j <= steps_y; ++j) {
    for (int i = 0; i <= steps_x; ++i) {
      const double x = corner.x + size.x * i / steps_x;
      const double y = corner.y + size.y * j / steps_y;
      box.include(Vec3{x, y, land.ground_at(to_tunnel.inverse()({x, y, 0}))});
    }
  }
  for (const Shape& solid : land.terrain->solids()) {
    const Bounds bounds = turned(solid.bounds(), to_tunnel);
    if (!overlap_in_plan(bounds, box)) continue;
    if (solid.section().cut) box.low.z = min(box.low.z, bounds.low.z);
    if (!solid.section().cut) box.high.z = max(box.high.z, bounds.high.z);
  }
  return box;
}

// Along a periodic axis the ground has to come back to its height.
Vec3 slope_across(const Landscape& land, const Yaw<double>& to_tunnel, const Grid& grid, TunnelSides sides) {
  Vec3 slope;
  for (int axis = 0; axis < 2; ++axis) {
    if (is_periodic(sides, axis)) continue;
    const std::vector<double> rises = land.rises_across(to_tunnel, grid, axis);
    slope[axis] = std::reduce(rises.begin(), rises.end()) / std::ssize(rises) / grid.size()[axis];
  }
  return slope;
}

}  // namespace

// A map in UTM lies thousands of kilometres from the default position.
void require_near_map(const Experiment& experiment, const Terrain& terrain, const Vec3& position,
                      std::string_view what) {
  if (!terrain.map()) return;
  const Bounds map = terrain.map()->heights.bounds();
  const Vec3 apart = position - map.centre();
  if (std::hypot(apart.x, apart.y) <= max(2 * norm(map.size()), 1000.0)) return;
  throw InputError(fmt::format(
      "{}: {} is at {}, far off the heightmap, which has {}. Give it a position there, or move the "
      "map with terrain.position",
      experiment.source.string(), what, map_text(position), map_text(map)));
}

Landscape lay_terrain(const Experiment& experiment, std::vector<std::string>& warnings) {
  if (!experiment.has_terrain()) return {};
  std::optional<Heightmap> map;
  if (!experiment.terrain.heightmap.empty()) map = read_heightmap(experiment.terrain, warnings);
  const auto terrain = std::make_shared<const Terrain>(experiment.terrain, experiment.shapes, std::move(map));
  for (const TreeSection& tree : experiment.trees) {
    if (!tree.plot) require_near_map(experiment, *terrain, tree.position, "tree " + in_quotes(tree.name));
  }
  for (const ShapeSection& shape : experiment.shapes)
    require_near_map(experiment, *terrain, shape.position, "a [[shape]]");
  for (const BlockSection& block : experiment.blocks)
    require_near_map(experiment, *terrain, block.position, "a [[block]]");
  for (const Vec3& probe : experiment.record.probes) require_near_map(experiment, *terrain, probe, "a probe");
  return {terrain};
}

Vec3 Landscape::standing_at(const Vec3& position) const {
  if (!terrain || (position.z != 0 && terrain->level_at(position).value >= 0)) return position;
  return {position.x, position.y, terrain->top_at(position)};
}

Bounds Landscape::landmarks(const Yaw<double>& to_tunnel) const {
  if (!terrain) return {};
  Bounds bounds;
  for (const Shape& hill : terrain->hills()) bounds.include(hill.bounds());
  for (const Shape& solid : terrain->solids()) bounds.include(solid.bounds());
  if (bounds.empty()) bounds = terrain->bounds();
  return bounds.empty() ? bounds : within(to_tunnel, turned(bounds, to_tunnel));
}

Bounds Landscape::within(const Yaw<double>& to_tunnel, Bounds box) const {
  return sampled_land(*this, to_tunnel, box, 128, 128);
}

Land Landscape::for_solver(const Yaw<double>& to_tunnel, const Grid& grid, TunnelSides sides) const {
  return {[to_tunnel, surface = terrain](const Vec3& place) {
            const auto [distance, normal] = surface->distance_at(to_tunnel.inverse()(place));
            return Wall{distance, to_tunnel(normal)};
          },
          [to_tunnel, surface = terrain](const Vec3& place) {
            return surface->ground_at(to_tunnel.inverse()(place)).value;
          },
          sampled_land(*this, to_tunnel, grid.bounds(), 2 * grid.cells.nx, 2 * grid.cells.ny).high.z,
          slope_across(*this, to_tunnel, grid, sides)};
}

std::vector<double> Landscape::rises_across(const Yaw<double>& to_tunnel, const Grid& grid, int axis) const {
  const auto ground = [&](const Vec3& place) { return ground_at(to_tunnel.inverse()(place)); };
  std::vector<double> rises;
  for (int n = 0; n <= grid.cells[1 - axis]; ++n) {
    const Vec3 place = grid.origin + n * grid.cell_size * unit_step(1 - axis).as<double>();
    rises.push_back(ground(place + grid.size()[axis] * unit_step(axis).as<double>()) - ground(place));
  }
  return rises;
}

}  // namespace bough
