#include "sim/import/mesh/aside.h"

#include <algorithm>
#include <unordered_map>

#include "sim/import/mesh/pieces.h"

namespace bough {

Bounds bounds_of(const Surface& surface, std::span<const int> triangles) {
  Bounds bounds;
  for (const int triangle : triangles) {
    for (int corner = 0; corner < 3; ++corner)
      bounds.include(surface.positions[surface.triangles[triangle][corner]]);
  }
  return bounds;
}

std::vector<int> vertices_of(const Surface& surface, std::span<const int> triangles) {
  std::vector<int> vertices;
  vertices.reserve(3 * triangles.size());
  for (const int triangle : triangles) {
    for (int corner = 0; corner < 3; ++corner) vertices.push_back(surface.triangles[triangle][corner]);
  }
  std::ranges::sort(vertices);
  vertices.erase(std::ranges::unique(vertices).begin(), vertices.end());
  return vertices;
}

Aside in_pieces(const Surface& surface, std::span<const int> triangles) {
  if (triangles.empty()) return {};
  std::vector<int> kept;
  MeshModel model{surface.with_triangles(triangles, kept), std::vector<Tissue>(triangles.size())};
  Surface& own = model.surface;
  model.assign_new_vertices(0);
  model.nodes.resize(std::ranges::max(own.object_of_triangle) + 2);
  for (std::size_t n = 0; n < triangles.size(); ++n) {
    for (int corner = 0; corner < 3; ++corner)
      model.node_of_vertex[own.triangles[n][corner]] = own.object_of(n) + 1;
  }
  const std::vector<Piece> pieces = cut_into_pieces(model, Welding::within_nodes);
  own.fill_normals();
  std::vector<int> piece_of_vertex(own.positions.size());
  for (int piece = 0; piece < std::ssize(pieces); ++piece) {
    for (const auto& [vertex, point] : pieces[piece].vertices) piece_of_vertex[vertex] = piece;
  }
  return {std::move(own), std::move(piece_of_vertex)};
}

Aside part_of(const Aside& aside, std::span<const int> triangles) {
  std::vector<int> kept;
  Surface surface = aside.surface.with_triangles(triangles, kept);
  return {std::move(surface), gathered(aside.piece_of_vertex, kept)};
}

// Each piece is named for its first vertex.
void append_pieces(const Aside& more, Aside& aside) {
  const int first = aside.surface.vertices();
  std::unordered_map<int, int> renamed;
  for (int vertex = 0; vertex < more.surface.vertices(); ++vertex)
    aside.piece_of_vertex.push_back(
        renamed.try_emplace(more.piece_of_vertex[vertex], first + vertex).first->second);
  aside.surface.append(more.surface);
}

std::vector<std::vector<int>> pieces_of(const Aside& aside) {
  std::unordered_map<int, std::size_t> places;
  std::vector<std::vector<int>> pieces;
  for (int triangle = 0; triangle < std::ssize(aside.surface.triangles); ++triangle) {
    const auto [place, is_new] =
        places.try_emplace(aside.piece_of_vertex[aside.surface.triangles[triangle].x], pieces.size());
    (is_new ? pieces.emplace_back() : pieces[place->second]).push_back(triangle);
  }
  return pieces;
}

}  // namespace bough
