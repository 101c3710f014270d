#pragma once

// The triangles of a tree that has no mesh of its own.

#include <vector>

#include "core/vec3.h"
#include "sim/tree/tree.h"
#include "sim/tree/tree_mesh.h"

namespace bough {

// Linear, for a tree that has no mesh to give it colours.
inline constexpr Vec3 bark_colour{0.16, 0.118, 0.085};
inline Vec3 leaf_colour(double aspect) {
  return aspect > 5 ? Vec3{0.052, 0.125, 0.045} : Vec3{0.088, 0.175, 0.03};
}

// For each vertex of a tree's own mesh: whether it is of leaves, and not of wood.
std::vector<bool> foliage_of(const Tree& tree, const TreeMesh& mesh);

// Corners are along, across and above the midrib.
struct Blade {
  std::vector<Vec3f> corners;
  std::vector<Index3> triangles;
};

// Of unit area, and `aspect` times as long as it is wide, with 3, 4 or 6 vertices.
Blade blade_of(int vertices, double aspect);

// A skin for a tree that has only cylinders: one smooth, tapered tube along each limb. Its elements are the
// tree's branches, and its cylinders are the segments. The stem has `most_sides`, and thinner limbs fewer,
// down to `fewest_sides`. u goes once round a limb, and v grows by one for each girth of its length. With
// `thinnest` (m), it is a rough one: it has no limb of a smaller radius but the stem, and fewer rings.
TreeMesh wood_mesh(const Tree& tree, int fewest_sides, int most_sides, double thinnest = 0);

}  // namespace bough
