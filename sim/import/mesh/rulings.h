#pragma once

// What an artist's rules say of each piece of a mesh.

#include "sim/import/mesh/pieces.h"

namespace bough {

struct Ruling {
  static constexpr int no_parent = -1, ground = -2;

  std::optional<ElementKind> kind;
  int parent = no_parent;   // or else the number of a group
  std::vector<int> groups;  // of parents, that it is in
  // If a rule takes only part of it, as paint on a welded tree does: for each of its triangles.
  std::vector<Tissue> tissues;

  bool operator==(const Ruling&) const = default;
};

// A place outranks a colour, a colour a name, and a name one with wildcards. Throws an InputError, which
// names no file, for a rule that takes nothing.
std::vector<Ruling> rulings_on(const MeshModel& model, std::span<const Piece> pieces);

}  // namespace bough
