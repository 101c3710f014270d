#pragma once

#include "bake/check/checks.h"

namespace bough {

// The elements that check_parents() would fault in a texture that is otherwise sound, for a baker to mend.
struct Misplaced {
  std::vector<int> roots;  // they rise from the ground, and name a parent
  std::vector<int> apart;  // from their parents
};
Misplaced misplaced_elements(const Surface& surface, std::span<const int> texel_of_vertex,
                             const FloatTexture& pivots);

// Of the hierarchy in a pivot texture's alpha. It also counts the elements, with those that have no vertices.
void check_parents(const Surface& surface, std::span<const int> texel_of_vertex, const FloatTexture& pivots,
                   std::span<const Claim> claims, Verdict& verdict);

}  // namespace bough
