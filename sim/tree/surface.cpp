#include "sim/tree/surface.h"

#include <algorithm>

namespace bough {
namespace {

template <class T>
void write_from(int first, const std::vector<T>& more, std::vector<T>& values) {
  if (!more.empty()) std::ranges::copy(more, values.begin() + first);
}

}  // namespace

Purpose Surface::purpose_of(std::size_t triangle) const {
  const int object = object_of(triangle);
  return object >= 0 && object < std::ssize(outline.objects) ? outline.objects[object].purpose
                                                             : Purpose::plant;
}

bool Surface::are_alike(int vertex, int other) const {
  const auto agrees = [&](const auto& values) { return values[vertex] == values[other]; };
  return agrees(normals) && std::ranges::all_of(uv_sets, agrees) &&
         std::ranges::all_of(colour_sets, agrees) && (tangents.empty() || agrees(tangents)) &&
         std::ranges::all_of(attributes, agrees, &VertexAttribute::values);
}

void Surface::pad_attributes() {
  normals.resize(positions.size());
  for (std::vector<Uv>& set : uv_sets) set.resize(positions.size());
  for (std::vector<Rgba>& set : colour_sets) set.resize(positions.size(), {1, 1, 1, 1});
  if (!tangents.empty()) tangents.resize(positions.size());
  for (VertexAttribute& attribute : attributes) attribute.values.resize(positions.size());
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
  if (!tangents.empty()) result.tangents = gathered(tangents, chosen);
  for (const auto& [name, width, values] : attributes)
    result.attributes.push_back({name, width, gathered(values, chosen)});
  return result;
}

Surface Surface::with_triangles(std::span<const int> chosen, std::vector<int>& kept) const {
  std::vector<Index3> corners = gathered(triangles, chosen);
  // An object's vertices lie together, so thousands of small ones need no table of the whole each.
  int least = vertices();
  int most = 0;
  for (const auto& [a, b, c] : corners) {
    least = std::min({least, a, b, c});
    most = std::max({most, a, b, c});
  }
  std::vector<int> place(max(most + 1 - least, 0), -1);
  for (const auto& [a, b, c] : corners) place[a - least] = place[b - least] = place[c - least] = 0;
  kept.clear();
  for (int n = 0; n < std::ssize(place); ++n) {
    if (place[n] < 0) continue;
    place[n] = static_cast<int>(kept.size());
    kept.push_back(least + n);
  }
  for (Index3& own : corners) own = {place[own.x - least], place[own.y - least], place[own.z - least]};
  Surface result = with_vertices(kept);
  result.triangles = std::move(corners);
  result.material_of_triangle = gathered(material_of_triangle, chosen);
  result.object_of_triangle.reserve(chosen.size());
  for (const int triangle : chosen) result.object_of_triangle.push_back(object_of(triangle));
  return result;
}

void Surface::append(const Surface& more) {
  const int first = vertices();
  positions.insert(positions.end(), more.positions.begin(), more.positions.end());
  uv_sets.resize(max(uv_sets.size(), more.uv_sets.size()));
  colour_sets.resize(max(colour_sets.size(), more.colour_sets.size()));
  if (!more.tangents.empty()) tangents.resize(positions.size());
  pad_attributes();
  write_from(first, more.normals, normals);
  write_from(first, more.tangents, tangents);
  for (std::size_t n = 0; n < more.uv_sets.size(); ++n) write_from(first, more.uv_sets[n], uv_sets[n]);
  for (std::size_t n = 0; n < more.colour_sets.size(); ++n)
    write_from(first, more.colour_sets[n], colour_sets[n]);
  for (const auto& [name, width, values] : more.attributes) {
    const auto found = std::ranges::find(attributes, name, &VertexAttribute::name);
    VertexAttribute& own =
        found == attributes.end() ? attributes.emplace_back(VertexAttribute{name, 1}) : *found;
    own.width = max(own.width, width);
    own.values.resize(positions.size());
    write_from(first, values, own.values);
  }

  object_of_triangle.resize(triangles.size(), -1);
  for (const Index3& triangle : more.triangles) triangles.push_back(triangle + Index3{first, first, first});
  material_of_triangle.insert(material_of_triangle.end(), more.material_of_triangle.begin(),
                              more.material_of_triangle.end());
  object_of_triangle.insert(object_of_triangle.end(), more.object_of_triangle.begin(),
                            more.object_of_triangle.end());
  object_of_triangle.resize(triangles.size(), -1);
}

Bounds bounds_of(std::span<const Vec3> points) {
  Bounds bounds;
  for (const Vec3& point : points) bounds.include(point);
  return bounds;
}

}  // namespace bough
