#pragma once

#include "sim/config/experiment.h"
#include "sim/record/hdf5_file.h"
#include "sim/tree/tree.h"

namespace bough {

// Writes the segments at rest, in world axes.
void describe_wood(hdf5::File& file, const Tree& tree);
// Writes all that does not move: those, and the joints, branches and leaves.
void describe_tree(hdf5::File& file, const Tree& tree, std::uint64_t leaf_seed);

// Builds the tree again from what was written, and from its part of the recorded experiment.
Tree read_tree(const hdf5::File& file, const TreeSection& section, double gravity);

// The segments that have leaves, in the order of the recorded flutter.
std::vector<int> leafy_segments(const Tree& tree);

}  // namespace bough
