#pragma once

#include "sim/import/mesh/mesh_model.h"

namespace bough {

// A connected part of a mesh, with equal positions welded into points.
struct Piece {
  int node = 0;
  std::vector<Vec3> points;
  std::vector<Index3> triangles;  // of points; one stands for both sides of a doubled face
  std::vector<Tissue> tissue_of_triangle;
  std::vector<std::pair<int, int>> vertices;  // each of the model's that lies here, and its point
};

enum class Welding : std::uint8_t { between_nodes, within_nodes };

// Triangles hang together across edges that exactly two of them share, or across a whole ring of edges. What
// touches only at a vertex or a non-manifold edge or two is parted. The model is left with no triangle that
// has collapsed, no vertex that is unused or repeats another, and none that lies in two pieces.
std::vector<Piece> cut_into_pieces(MeshModel& model, Welding welding = Welding::between_nodes);

}  // namespace bough
