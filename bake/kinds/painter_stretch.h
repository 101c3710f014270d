#pragma once

// Pivot Painter turns each vertex by an angle that grows along its element, which stretches what lies far to
// the side of that: a broad card, a crown, an arch.

#include "sim/models/parameters.h"
#include "sim/tree/branches.h"
#include "sim/tree/tree_mesh.h"

namespace bough {

// Lengthens the extent of each element that the material's strongest gust would stretch visibly, so that it
// bends less, in Unreal's shader too. Returns how many there were.
int ease_stretched_elements(TreeMesh& mesh, const Parameters& material);

// Turns, for each level: the most that it can take in any wind, without a stretch that shows or a curl.
std::vector<float> most_turns(const TreeMesh& mesh, const Parameters& material);

}  // namespace bough
