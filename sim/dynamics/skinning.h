#pragma once

// A mesh on a simulated tree: binding it to the segments, and moving it with them.

#include "sim/dynamics/pose.h"
#include "sim/tree/tree_mesh.h"

namespace bough {

// From a mesh where its file had it, bound to the file's cylinders, to one that is placed as the tree is and
// bound to its segments. Those know their cylinders by `source`.
TreeMesh planted(TreeMesh mesh, const MeshTransform& placement, const Skeleton& segments);

// A point p of a segment at rest moves to turn * p + shift.
struct RigidMotion {
  Mat3 turn = Mat3::diagonal(1);
  Vec3 shift;  // m
};

// For each segment. A pose does not say how a segment twists about its own axis, so each turns the least way
// from its parent.
std::vector<RigidMotion> segment_motions(const Skeleton& segments, const Pose& pose);

struct PosedMesh {
  std::vector<Vec3f> positions;  // m from the tree's base
  std::vector<Vec3f> normals;
};

// By linear blend skinning, as a vertex shader would with those motions.
PosedMesh posed(const TreeMesh& mesh, const Skeleton& segments, const Pose& pose);

}  // namespace bough
