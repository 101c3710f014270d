#include "sim/tree/surface.h"

#include <algorithm>

namespace bough {

bool Surface::are_alike(int vertex, int other) const {
  const auto agrees = [&](const auto& values) { return values[vertex] == values[other]; };
  return agrees(normals) && std::ranges::all_of(uv_sets, agrees) && std::ranges::all_of(colour_sets, agrees);
}

void Surface::pad_attributes() {
  normals.resize(positions.size());
  for (std::vector<Uv>& set : uv_sets) set.resize(positions.size());
  for (std::vector<Rgba>& set : colour_sets) set.resize(positions.size(), {1, 1, 1, 1});
}

void Surface::fill_normals() {
  std::vector<Vec3> sums(positions.size());
  for (const Index3& triangle : triangles) {
    const Vec3 area = area_vector(positions, triangle);
    for (int corner = 0; corner < 3; ++corner) sums[triangle[corner]] += area;
  }
  for (int vertex = 0; vertex < vertices(); ++vertex) {
    if (!std::isnormal(norm(normals[vertex]))) normals[vertex] = normalized(sums[vertex]).as<float>();
  }
}

Surface Surface::with_vertices(std::span<const int> chosen) const {
  Surface result{gathered(positions, chosen), gathered(normals, chosen)};
  for (const std::vector<Uv>& set : uv_sets) result.uv_sets.push_back(gathered(set, chosen));
  for (const std::vector<Rgba>& set : colour_sets) result.colour_sets.push_back(gathered(set, chosen));
  return result;
}

Bounds bounds_of(std::span<const Vec3> points) {
  Bounds bounds;
  for (const Vec3& point : points) bounds.include(point);
  return bounds;
}

}  // namespace bough
