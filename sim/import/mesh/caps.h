#pragma once

#include "sim/import/mesh/shell.h"

namespace bough {

// The points of each flat cap of a piece that is one round wall with a cap at one end or both; otherwise
// none. Distance cannot tell the ends of a drum that is wider than long, but its creases can.
std::vector<std::vector<int>> flat_caps(const Shell& shell);

}  // namespace bough
