#pragma once

#include "sim/import/trees/mesh_scene.h"

namespace bough {

// What the last "o", "g" and "usemtl" of an OBJ said. Any may be empty.
struct ObjLabel {
  std::string object, group, material;

  bool operator==(const ObjLabel&) const = default;
};

// For a scene with no nodes and a label for each primitive. Groups become children of their objects, and a
// rule may pick a face by any of its names. `objects` are all that the file names. With `lists_groups`,
// spaces in a group's name separate several groups.
MeshModel flattened_by_labels(const TreeSource& source, MeshScene scene, std::span<const ObjLabel> labels,
                              std::span<const std::string> objects, bool lists_groups);

}  // namespace bough
