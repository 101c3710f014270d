#pragma once

// A fit that watches only the wood's last tips would bend a bough to move the strand that hangs from it.

#include "sim/fit/training.h"

namespace bough {

// Adds to `tips` as many again, at most, of the places where a branch ends but its wood goes on. Returns how
// many levels, from the first, bear those.
int add_inner_ends(const Tree& tree, std::vector<int>& tips);

// A miss that is slight for a strand is all of a bough's bend. So a tip of the first `levels` is repeated,
// by as many times as its level moves less than the loosest.
TrainingData weighted_by_level(TrainingData training, const Branching& branching, int levels);

}  // namespace bough
