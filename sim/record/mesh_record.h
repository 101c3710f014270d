#pragma once

// A tree's mesh in a recording, under TREE/mesh. `tree` is the path of its group.

#include "core/hdf5_file.h"
#include "sim/tree/tree_mesh.h"

namespace bough {

// The file has positions in world axes, where the mesh has them from the tree's `base` (m).
void write_mesh(hdf5::File& file, const std::string& tree, const TreeMesh& mesh, const Vec3& base);

// All that drawing and posing need, with positions from the tree's base; not its `origin` or `placement`.
// Nothing if the tree has no mesh.
std::optional<TreeMesh> read_mesh(const hdf5::File& file, const std::string& tree);
// The images that its materials name, and that the recording does not hold.
std::vector<std::filesystem::path> texture_files(const hdf5::File& file, const std::string& tree);

}  // namespace bough
