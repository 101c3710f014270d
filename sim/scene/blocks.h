#pragma once

#include "sim/scene/scene.h"

namespace bough {

// The experiment's blocks in the tunnel's axes. Refuses one that has no density or lies under the ground.
std::vector<PorousBlock> blocks_in_tunnel(const Scene& scene);

// Gives the scene's flow its blocks. Refuses one that misses the box, and warns of those that cannot act as
// the user might expect.
void place_blocks(Scene& scene);

}  // namespace bough
