#pragma once

// From the pieces of a mesh that an artist points at, to the rules that say what they are.

#include "render/play/frame.h"
#include "sim/tree/tree_mesh.h"

namespace bough::render {

// The mesh of a tree that stands by itself, or of what stays still beside it.
struct MeshId {
  std::size_t stand = 0;
  bool is_still = false;

  bool operator==(const MeshId&) const = default;
};

struct MeshPoint {
  MeshId mesh;
  int triangle = 0;
  Vec3 place;  // m, in its file's own frame with z up

  bool operator==(const MeshPoint&) const = default;
};

enum class Scope : std::uint8_t { piece, object, material };

struct Selection {
  MeshPoint point;
  Scope scope = Scope::piece;

  bool operator==(const Selection&) const = default;
};

std::vector<MeshId> meshes_in(const Frame& frame);
// These two take one of those.
const TreeMesh& mesh_in(const Frame& frame, MeshId id);
const TreeSection& section_of(const Frame& frame, MeshId id);
inline int element_of(const TreeMesh& mesh, int triangle) {
  return mesh.element_of_vertex[mesh.surface.triangles[triangle].x];
}
// Each is empty if it has none.
std::string_view object_name(const TreeMesh& mesh, int element);
std::string_view material_name(const TreeMesh& mesh, int triangle);

// Among all the meshes of that file.
std::optional<MeshPoint> nearest_point(const Frame& frame, const std::filesystem::path& file,
                                       const Vec3& place);

// Whether the selection takes in a triangle.
bool covers(const Frame& frame, const Selection& selection, MeshId id, int triangle);
// As tree.wood and its like take it.
std::string selector_of(const Frame& frame, const Selection& selection);

// The rules of the selection's file, with this in place of all that they said of it. With no value, it is
// left to be found. A parent is a selector, or "ground".
MeshRules with_kind(const Frame& frame, const Selection& selection, std::optional<ElementKind> kind);
MeshRules with_parent(const Frame& frame, const Selection& selection,
                      const std::optional<std::string>& parent);

// Of the first entry that names the file, and for every one.
MeshRules rules_of(const Experiment& experiment, const std::filesystem::path& file);
void set_rules(Experiment& experiment, const std::filesystem::path& file, const MeshRules& rules);

}  // namespace bough::render
