#pragma once

#include <memory>

#include "fluid/land.h"
#include "sim/config/experiment.h"
#include "sim/land/scatter.h"
#include "sim/land/terrain.h"

namespace bough {

struct Meadow {
  double height = 0;  // m, of a tuft at a scale of one
  ScatterPoints tufts;
};

inline bool is_periodic(TunnelSides sides, int axis) {
  return sides == TunnelSides::periodic || (sides == TunnelSides::periodic_across && axis == 1);
}

// The ground and its grass, as the trees and the wind meet them. Bounds and grids are in the axes that
// `to_tunnel` turns into, and other places in the world's.
struct Landscape {
  std::shared_ptr<const Terrain> terrain;  // null for the plane z = 0
  std::vector<std::shared_ptr<const Meadow>> meadows;
  Bounds plots;  // in the world, of the scatters that plant trees

  // m: the z from which the wind's profile rises.
  double ground_at(const Vec3& place) const { return terrain ? terrain->ground_at(place).value : 0; }
  // A position whose z is zero, or that lies within the land, stands on top of it.
  Vec3 standing_at(const Vec3& position) const;

  // A box's plan, with the range of the land's heights there.
  Bounds within(const Yaw<double>& to_tunnel, Bounds box) const;
  // The lowest of those, if there is a terrain.
  std::optional<double> floor_in(const Yaw<double>& to_tunnel, const Bounds& box) const {
    return terrain ? std::optional(within(to_tunnel, box).low.z) : std::nullopt;
  }
  // The hills and solids, or else the map. Empty with no terrain.
  Bounds landmarks(const Yaw<double>& to_tunnel) const;
  // m by which the ground rises from one side of a grid to the other, all along those sides.
  std::vector<double> rises_across(const Yaw<double>& to_tunnel, const Grid& grid, int axis) const;
  // It must have a terrain.
  Land for_solver(const Yaw<double>& to_tunnel, const Grid& grid, TunnelSides sides) const;
};

// Throws an InputError if `what` lies far off the terrain's map.
void require_near_map(const Experiment& experiment, const Terrain& terrain, const Vec3& position,
                      std::string_view what);

// The experiment's terrain, with no meadows yet.
Landscape lay_terrain(const Experiment& experiment, std::vector<std::string>& warnings);

}  // namespace bough
