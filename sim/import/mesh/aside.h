#pragma once

// Ways to pick triangles out of a surface, and to hold them as pieces.

#include "sim/tree/tree_mesh.h"

namespace bough {

// Those that pass a test.
template <class Test>
std::vector<int> triangles_where(const Surface& surface, const Test& test) {
  std::vector<int> found;
  for (int triangle = 0; triangle < std::ssize(surface.triangles); ++triangle) {
    if (test(triangle)) found.push_back(triangle);
  }
  return found;
}

Bounds bounds_of(const Surface& surface, std::span<const int> triangles);
// Each once, rising.
std::vector<int> vertices_of(const Surface& surface, std::span<const int> triangles);

// These two go on naming the same materials and objects. The first merges repeated vertices.
Aside in_pieces(const Surface& surface, std::span<const int> triangles);
Aside part_of(const Aside& aside, std::span<const int> triangles);

// Its pieces stay apart from those that are there.
void append_pieces(const Aside& more, Aside& aside);
// The triangles of each piece.
std::vector<std::vector<int>> pieces_of(const Aside& aside);

}  // namespace bough
