#pragma once

#include "sim/import/mesh/mesh_model.h"
#include "sim/import/trees/tree_format.h"

namespace bough {

// Reads the source's content, given as `bytes`, in the format that has an ending such as "fbx". Files that it
// refers to are sought beside the source. A skinned mesh comes in the pose that its bones have in the file.
// The unit and up axis are the file's if it states them, and otherwise metres and y.
// If the caller has checked most of the bytes, `doubtful` is a file of the rest, and only that is tried
// first.
MeshModel read_with_assimp(const TreeSource& source, std::string_view bytes, std::string_view ending,
                           std::string_view doubtful = {});

}  // namespace bough
