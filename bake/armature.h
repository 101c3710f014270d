#pragma once

#include "bake/quaternion.h"
#include "sim/tree/tree_mesh.h"

namespace bough {

// Rigid pieces, each hinged on its parent, with a looping animation.
struct Armature {
  struct Joint {
    std::string name;
    int parent = -1;  // an earlier joint
    Vec3 pivot;       // m, at rest
  };

  std::vector<Joint> joints;
  std::vector<Binding> bindings;  // for each vertex
  double rate = 30;               // frames a second; the first follows the last
  // For each frame and joint: from rest, in the asset's axes rather than the parent's.
  std::vector<std::vector<Quaternion>> turns;

  // m, where the pivots are after those turns.
  std::vector<Vec3> pivots_after(std::span<const Quaternion> frame) const {
    std::vector<Vec3> moved;
    moved.reserve(joints.size());
    for (const auto& [name, parent, pivot] : joints)
      moved.push_back(parent < 0 ? pivot : moved[parent] + frame[parent](pivot - joints[parent].pivot));
    return moved;
  }
};

}  // namespace bough
