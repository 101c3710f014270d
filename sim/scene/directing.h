#pragma once

// Wood that is as stiff as it should look, where a mesh does not say; and the plain controls over a tree's
// motion.

#include "sim/config/experiment.h"
#include "sim/dynamics/stiffening.h"
#include "sim/tree/tree.h"
#include "sim/tree/tree_mesh.h"

namespace bough {

// The next two take cylinders with the tree's base at the origin, and the mesh that is bound to them.

// A card has no thickness, so its spine is made to curve evenly in a fresh breeze, by as much as a frond
// does. That is reckoned for usual wood and leaves, so that the keys for those still tell.
void size_spines(Skeleton& cylinders, const TreeMesh& mesh);

// Thins each limb until that breeze bends it by `least_sway` of its length, or more on a plant
// under 6 m. Its drag stays as it was drawn.
// Returns how many limbs that took, and the most by which a stiffness was divided.
Stiffened thin_stout_limbs(Skeleton& cylinders, const TreeMesh& mesh, const Growing& tree, double least_sway);

// Where a thick skin lies over thin wood, as a solid crown does, a gale would stretch it. The mesh is bound
// to the segments.
Stiffened stiffen_against_stretch(Skeleton& segments, const TreeMesh& mesh, const Growing& tree);

// A squat solid on a wide foot stands for a bush. If it is one, its drag in that breeze becomes that of
// leaves, which fold. So it stirs in a light wind, though a gale may bend it no further.
bool put_bush_in_leaf(Skeleton& segments, const TreeMesh& mesh, Growing& tree);

// A solid crown cannot bend far, but its plant can rock as a whole, which stretches nothing. Returns the
// stiffness (N m/rad) of roots that make up its sway, if there is need, as far as its foot stays on the
// ground.
std::optional<double> roots_for_sway(const Skeleton& segments, const TreeMesh& mesh, const Growing& tree,
                                     double least_sway);

// By tree.sway and tree.tempo.
Growing directed(Growing tree, const TreeSection& section);
// By tree.sway, tree.sway_by_level and tree.tempo. Its segments are cut from the mesh's cylinders.
Tree directed(Tree tree, const TreeMesh* mesh, const TreeSection& section);

}  // namespace bough
