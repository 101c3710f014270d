#pragma once

// The wood and the elements that were found in a mesh, for all of its plants together.

#include "sim/import/mesh/pieces.h"
#include "sim/import/mesh/sorting.h"
#include "sim/tree/skeleton.h"

namespace bough {

struct Structure {
  struct Part {
    MeshElement element;   // its extent is not yet known
    int cylinder = 0;      // the last of its own, or for a leaf the one that bears it
    double leaf_area = 0;  // m^2 of a leaf, which that cylinder does not yet count
  };

  Skeleton cylinders;  // with a root for each plant
  std::vector<int> part_of_cylinder;
  std::vector<std::string> bone_of_cylinder;  // if they are bones
  std::vector<Part> parts;
  std::vector<int> part_of_vertex;  // -1 for one that belongs to no plant
  std::vector<Binding> bindings;    // to cylinders
  std::vector<MeshElement> still;
  std::vector<int> still_of_vertex;  // -1 for one that moves; empty if all do
  std::vector<Repair> repairs;
  std::vector<std::string> warnings;

  explicit Structure(int vertices) : part_of_vertex(vertices, -1), bindings(vertices) {}

  // Starts an element of a kind, or with none lengthens its parent's. Returns the cylinder's index.
  int add_cylinder(const Cylinder& cylinder, std::optional<ElementKind> starts);
  // Returns the part's index.
  int add_leaf(int cylinder, ElementKind kind, const Vec3& pivot, const Vec3& direction, double area);
  void add_still(const SortedPiece& sorted);
  // Of a part, and of those that were added after it.
  void explain(int first_part, int object, KindFrom kind_from, ParentFrom parent_from);
  // Adds nothing if the count is zero.
  void report(std::string_view kind, int count, std::string_view change);
};

// From the shapes of the pieces and how they touch. It has no cylinders if the mesh is flat.
// Throws an InputError, which names no file, if the model's rules cannot be followed.
Structure structure_from_shapes(const MeshModel& model, std::span<const Piece> pieces);

// Stems that rise from one foot, as a fern's do, become one plant; or all or none do, by the model's rules.
// They stay the roots of their elements, on a cylinder that does not bend.
void join_stems(const MeshModel& model, Structure& structure);

// From the bones that deform the mesh, given what its shapes say of radii and leaves. Nothing if the rig is
// too slight to be a skeleton.
std::optional<Structure> structure_from_bones(const MeshModel& model, const Structure& shapes);

// All that stays still and is seen, with an element for each piece: what was found to, and what the file
// itself calls ground. It names the model's materials and nodes.
TreeMesh still_mesh(const MeshModel& model, const Structure& structure);

// Hangs crowns, fronds, leaves and rigid things on the wood that a structure has so far.
// `groups_of_cylinder` are the artist's groups of parents that each of its cylinders is in.
void add_foliage(const MeshModel& model, std::span<SortedPiece> pieces,
                 std::vector<const std::vector<int>*> groups_of_cylinder, Structure& structure);

// Adds a limb or a spine, with the piece's vertices. Returns the index of its first cylinder.
int add_limb(const SortedPiece& sorted, const Limb& limb, int parent, ParentFrom parent_from,
             Structure& structure);

// Of a card, with the leaf area that it has.
Limb spine_of(const SortedPiece& sorted, const Hold& hold);

}  // namespace bough
