#pragma once

#include "sim/record/hdf5_file.h"
#include "sim/tree/tree.h"

namespace bough {

// Writes all that does not move: segments, joints, branches and leaves, in world axes.
void describe_tree(hdf5::File& file, const Tree& tree, std::uint64_t leaf_seed);

// The segments that have leaves, in the order of the recorded flutter.
std::vector<int> leafy_segments(const Tree& tree);

}  // namespace bough
