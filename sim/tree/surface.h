#pragma once

// Triangles with all that an artist gave them.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/vec3.h"

namespace bough {

using Uv = std::array<float, 2>;  // v counts from the top of the image, as in glTF and Unreal
using Rgba = std::array<float, 4>;

struct Texture {
  std::string role;  // such as "base_colour"; docs/meshes.md lists them
  int uv_set = 0;
  std::string path;  // of the image's file; of an embedded image, only a name with the ending of its format
  std::shared_ptr<const std::vector<std::uint8_t>> embedded;  // the bytes of that file, if the mesh holds it
};

struct Material {
  std::string name;
  Rgba colour{1, 1, 1, 1};
  float roughness = 1;
  float metallic = 0;
  bool is_two_sided = false;
  bool is_blended = false;
  float alpha_cutoff = 0;  // what is less opaque is not drawn
  std::vector<Texture> textures;
};

struct Surface {
  // For each vertex.
  std::vector<Vec3> positions;  // m
  std::vector<Vec3f> normals;
  std::vector<std::vector<Uv>> uv_sets;
  std::vector<std::vector<Rgba>> colour_sets;

  std::vector<Index3> triangles;  // anticlockwise from the front
  std::vector<int> material_of_triangle;
  std::vector<Material> materials;

  int vertices() const { return static_cast<int>(positions.size()); }
  // In all but their positions.
  bool are_alike(int vertex, int other) const;
  // Gives the vertices that lack them no normal, UVs of zero and white.
  void pad_attributes();
  // Gives each vertex that has no normal the mean of its triangles'.
  void fill_normals();
  // With those vertices, in that order, but no triangles or materials.
  Surface with_vertices(std::span<const int> chosen) const;
};

// The values at some indices, in their order.
template <class T>
std::vector<T> gathered(const std::vector<T>& values, std::span<const int> indices) {
  std::vector<T> result;
  result.reserve(indices.size());
  for (const int index : indices) result.push_back(values[index]);
  return result;
}

// Along a triangle's normal, and as long as its area.
inline Vec3 area_vector(std::span<const Vec3> points, const Index3& triangle) {
  return 0.5 * cross(points[triangle.y] - points[triangle.x], points[triangle.z] - points[triangle.x]);
}

Bounds bounds_of(std::span<const Vec3> points);

}  // namespace bough
