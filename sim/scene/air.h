#pragma once

#include <functional>

#include "fluid/flow.h"
#include "sim/scene/land.h"
#include "sim/tree/stand.h"

namespace bough {

// A point at which the wind is recorded.
struct Probe {
  Vec3 position;  // m in the world
  double ground;  // m, the z from which the wind's profile rises there
};

// Gives the wind (m/s) at each of some points (m) of the world, at a time (s).
using WindField = std::function<std::vector<Vec3>(std::span<const Vec3>, double)>;

// The wind, and the solvers that carry it. They are in the tunnel's axes, where the mean blows along +x.
struct Air {
  Yaw<double> to_tunnel;
  Wind wind{{}};
  double density = 1.225;                  // kg/m^3
  std::optional<FlowSettings> flow;        // empty when the coupling is off
  bool is_pushed = false;                  // by the trees
  std::optional<FlowSettings> empty_flow;  // with no trees, if they disturb that one
  std::optional<FlowSettings> outer_flow;  // on the first one's cells, out to the probes that it leaves out
  std::vector<Probe> probes;
  WindField field;  // if there is one, it is all the wind, and trees are stepped on the CPU

  // m. Shorter gusts are added at the points that need them; with no solver, all are.
  double shortest_resolved_gust() const {
    return flow ? bough::shortest_resolved_gust * flow->grid.cell_size : Bounds::far;
  }
};

// Whether so much drag area (m^2) would slow a cell's air by more than a part in some thousands.
inline bool disturbs_air(double drag_area, const Grid& grid) {
  return drag_area > 2e-3 * square(grid.cell_size);
}

// What stands in the wind. All is in m, in the tunnel's axes.

std::vector<PorousBlock> blocks_in_tunnel(const Experiment& experiment, const Landscape& land);

// Gives the air's flow its blocks. Refuses one that misses the box, and warns of those that cannot act as
// meant.
void place_blocks(const Experiment& experiment, const Landscape& land, Air& air,
                  std::vector<std::string>& warnings);

// What a picture or a volume of the wind should show.
struct Outline {
  std::vector<PorousBlock> blocks;
  Bounds obstacles;   // the trees, or else the blocks, the grass, the land or a tree's worth of air
  double height = 0;  // of those above their ground
  Bounds wake;        // those with their wake, and some of the air that comes to them
};

Outline outline_of(const Experiment& experiment, Stands stands, const Landscape& land);

}  // namespace bough
