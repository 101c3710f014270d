#pragma once

#include "sim/config/experiment.h"
#include "sim/tree/stand.h"
#include "sim/tree/tree_mesh.h"

namespace bough {

// All the trees of a scene as one mesh, about the origin that the asset will have. Their segments are counted
// on from tree to tree.
struct Plant {
  struct Member {
    Vec3 base;  // m
    int first_segment = 0;
  };

  TreeMesh mesh;      // its cylinders are those segments
  Skeleton skeleton;  // with a root for each tree
  std::vector<Member> trees;
  Vec3 origin;  // m, in the world
};

// A tree with no mesh is given bark, and one with no leaves of its own is given those. The plants of one mesh
// file keep its origin, unless that is far away.
Plant plant_of(const Experiment& experiment, Stands stands, std::vector<std::string>& warnings);

}  // namespace bough
