#pragma once

#include "sim/config/experiment.h"
#include "sim/tree/skeleton.h"
#include "sim/tree/stand.h"
#include "sim/tree/tree_mesh.h"

namespace bough {

struct MeshModel;

// All the trees of a scene as one mesh, about the origin that the asset will have. Their segments are counted
// on from tree to tree.
struct Plant {
  struct Member {
    Vec3 base;  // m
    int first_segment = 0;
  };

  // Its cylinders are those segments. Lower levels of detail and billboards follow the finest level of all
  // the trees, and Surface::purpose_of() tells them from it.
  TreeMesh mesh;
  Skeleton skeleton;  // with a root for each tree
  std::vector<Member> trees;
  Vec3 origin;                // m, in the world
  int finest_vertices = 0;    // how many of the mesh's are of that level
  std::vector<bool> foliage;  // which of those are of leaves
};

// A tree with no mesh is given bark, and one with no leaves of its own is given those. The plants of one mesh
// file keep its origin, unless that is far away. Throws an InputError if a file holds what a bake cannot
// keep.
Plant plant_of(const Experiment& experiment, Stands stands, std::vector<std::string>& warnings);

// For a morph of two meshes: the first, with the offsets painted into its first set of colours, as the whole
// asset. Its repeated vertices are merged, and what it had set aside moves as the finest level does. Throws
// likewise.
Surface whole_morph(MeshModel rest, const std::filesystem::path& file, const BakeSection& settings,
                    std::vector<std::string>& warnings);

// Brings what was set aside back into an asset, so that it moves as the finest level does or not at all.
// The aside must be in the asset's place, and name its materials and objects.

// Lower levels and billboards join the mesh, with elements and bindings to its segments. The rest becomes its
// surface's `still`.
void bind_to_the_plant(const Aside& aside, const Skeleton& segments, TreeMesh& mesh);

// The same for a surface of connected pieces, whose first set of colours holds a morph's offsets.
void paint_like_the_plant(const Aside& aside, std::span<const int> piece_of_vertex, Surface& surface);

}  // namespace bough
