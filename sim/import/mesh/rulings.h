#pragma once

// What an artist's rules say of each piece of a mesh.

#include "sim/import/mesh/mesh_model.h"
#include "sim/import/mesh/pieces.h"

namespace bough {

// Picks triangles of a mesh in a way that outlasts a new export:
//   NAME            an object, a group of them, or a material; in any case, and with * and ?
//   object:NAME     material:NAME
//   colour:#RRGGBB  by the vertex colour, as a paint program shows it
//   at:X Y Z        the piece nearest that place, in the file's own frame but in m with z up
class Selector {
 public:
  // Throws an InputError, which names no file, if the text is none of those. The model must outlive it.
  Selector(std::string_view text, const MeshModel& model);

  // Never, if it is a place.
  bool takes(int triangle) const;
  const std::optional<Vec3>& place() const { return place_; }
  // If it is a place, the triangle there; or `however_far`, the nearest.
  std::optional<int> triangle_at_place(bool however_far = false) const;

 private:
  const MeshModel& model_;
  std::vector<bool> takes_node_, takes_material_;
  std::optional<Vec3> colour_, place_;
};

struct Ruling {
  static constexpr int no_parent = -1, ground = -2;

  std::optional<ElementKind> kind;
  int parent = no_parent;   // or else the number of a group
  std::vector<int> groups;  // of parents, that it is in
  // If a rule takes only part of it, as paint on a welded tree does: for each of its triangles.
  std::vector<Tissue> tissues;

  bool operator==(const Ruling&) const = default;
};

// In any but its billboards.
bool names_a_place(const MeshRules& rules);

// A place outranks a colour, a colour a name, and a name one with wildcards. Throws an InputError, which
// names no file, for a rule that takes nothing.
std::vector<Ruling> rulings_on(const MeshModel& model, std::span<const Piece> pieces);

}  // namespace bough
