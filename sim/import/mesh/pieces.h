#pragma once

#include "sim/import/mesh/mesh_model.h"
#include "sim/tree/tree_mesh.h"

namespace bough {

// A connected part of a mesh, with equal positions welded into points.
struct Piece {
  int node = 0;
  std::vector<Vec3> points;
  std::vector<Index3> triangles;  // of points; one stands for both sides of a doubled face
  std::vector<Tissue> tissue_of_triangle;
  std::vector<std::pair<int, int>> vertices;  // each of the model's that lies here, and its point
};

inline constexpr double shortest_frond = 0.12;  // of the plant's size

enum class Welding : std::uint8_t { between_nodes, within_nodes };

// Triangles hang together across edges that exactly two of them share, or across a whole ring of edges. What
// touches only at a vertex or a non-manifold edge or two is parted, as are the fronds of a rosette that rise
// from one edge. The model is left with no triangle that has collapsed, no vertex that is unused or repeats
// another, and none that lies in two pieces.
std::vector<Piece> cut_into_pieces(MeshModel& model, Welding welding = Welding::between_nodes);

// Ways to pick triangles out of a surface, and to hold them as pieces.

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
