#pragma once

// Picks a few segments to stand for a whole tree. Each list is in rising order.

#include <vector>

#include "sim/tree/tree.h"

namespace bough {

// Up to `most` tips, spread evenly through the crown. The highest is picked first, then one of each level of
// branch. The top of the tree is added to those if it is no tip.
std::vector<int> spread_tips(const Tree& tree, int most);

// Up to `most` segments whose middles are spread evenly through the tree.
std::vector<int> spread_segments(const Skeleton& skeleton, int most);

}  // namespace bough
