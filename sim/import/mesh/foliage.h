#pragma once

#include "sim/import/mesh/sorting.h"
#include "sim/import/mesh/structure.h"

namespace bough {

// Hangs crowns, fronds, leaves and rigid things on the wood that a structure has so far.
// `groups_of_cylinder` are the artist's groups of parents that each of its cylinders is in.
void add_foliage(const MeshModel& model, std::span<SortedPiece> pieces,
                 std::vector<const std::vector<int>*> groups_of_cylinder, Structure& structure);

// Adds a limb or a spine, with the piece's vertices. Returns the index of its first cylinder.
int add_limb(const SortedPiece& sorted, const Limb& limb, int parent, ParentFrom parent_from,
             Structure& structure);

// Of a card, with the leaf area that it has.
Limb spine_of(const SortedPiece& sorted, const Hold& hold);

}  // namespace bough
