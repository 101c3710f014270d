#pragma once

#include "sim/tree/tree.h"
#include "sim/tree/tree_mesh.h"

namespace bough {

// A skin for a tree that has only cylinders: one smooth, tapered tube along each limb. Its elements are the
// tree's branches, and its cylinders are the segments. The stem has `most_sides`, and thinner limbs fewer,
// down to `fewest_sides`. u goes once round a limb, and v grows by one for each girth of its length. With
// `thinnest` (m), it is a rough one: it has no limb of a smaller radius but the stem, and fewer rings.
TreeMesh wood_mesh(const Tree& tree, int fewest_sides, int most_sides, double thinnest = 0);

}  // namespace bough
