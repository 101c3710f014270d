#pragma once

// What stands in the wind. All is in m, in the tunnel's axes.

#include "sim/scene/air.h"
#include "sim/scene/land.h"
#include "sim/tree/stand.h"

namespace bough {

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
