#pragma once

#include "core/hdf5_file.h"
#include "sim/config/experiment.h"
#include "sim/record/layout.h"
#include "sim/tree/modes.h"
#include "sim/tree/stand.h"
#include "sim/tree/tree_mesh.h"

namespace bough {

// Writes the segments at rest into the group `path`, with `base` added to their positions.
void describe_wood(hdf5::File& file, const std::string& path, const Tree& tree, const Vec3& base);
// All of a stand that never changes: those, its joints and branches, its leaves and mesh, and its copies.
void describe_stand(hdf5::File& file, const Stand& stand);

// Builds it again from what was written, and from its entry in the recorded experiment. A tree that was
// planted by itself has yet to be given its ground.
Stand read_stand(const hdf5::File& file, const StandGroup& group, const TreeSection& section, double gravity);
std::vector<Placement> read_copies(const hdf5::File& file, const StandGroup& group);

// The segments that have leaves, in the order of the recorded flutter.
std::vector<int> leafy_segments(const Tree& tree);

inline constexpr int mode_file_format = 1;

// `modes` has an entry for each stand.
void write_modes(const std::filesystem::path& path, const Experiment& experiment,
                 const std::vector<InputFile>& inputs, Stands stands,
                 const std::vector<std::vector<Mode>>& modes);

// A tree's mesh in a recording, under TREE/mesh. `tree` is the path of its group.

// The file has positions in world axes, where the mesh has them from the tree's `base` (m).
void write_mesh(hdf5::File& file, const std::string& tree, const TreeMesh& mesh, const Vec3& base);

// All that drawing and posing need, with positions from the tree's base; not its `origin` or `placement`.
// Nothing if the tree has no mesh.
std::optional<TreeMesh> read_mesh(const hdf5::File& file, const std::string& tree);
// The images that its materials name, and that the recording does not hold.
std::vector<std::filesystem::path> texture_files(const hdf5::File& file, const std::string& tree);

}  // namespace bough
