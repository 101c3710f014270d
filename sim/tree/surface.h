#pragma once

// Triangles with all that an artist gave them.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/vec3.h"

namespace bough {

using Uv = std::array<float, 2>;  // v counts from the top of the image, as in glTF and Unreal
using Rgba = std::array<float, 4>;

struct Texture {
  std::string role;  // such as "base_colour"; docs/assets.md lists them
  int uv_set = 0;
  std::string path;  // of the image's file; of an embedded image, only a name with the ending of its format
  std::shared_ptr<const std::vector<std::uint8_t>> embedded;  // the bytes of that file, if the mesh holds it
  // A recording keeps neither of these.
  std::string slot;  // a JSON pointer to where a glTF's material names it
  std::string gltf;  // JSON of its "info", "texture", "sampler" and "image", and the "extension" that has it

  bool operator==(const Texture&) const = default;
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
  // A recording keeps none of these.
  std::string gltf;           // JSON of what else is known of it, in glTF's terms
  bool is_from_gltf = false;  // so that the JSON says everything
  int number_in_gltf = -1;

  bool operator==(const Material&) const = default;
};

// What an object of a mesh file is for. Only the plant is simulated and drawn.
enum class Purpose : std::uint8_t { plant, lower_level, billboard, collision, ground };

inline constexpr auto purpose_names =
    std::to_array<std::string_view>({"plant", "lower_level", "billboard", "collision", "ground"});

inline bool stays_still(Purpose purpose) {
  return purpose == Purpose::collision || purpose == Purpose::ground;
}

// Geometry that is in no face.
struct LooseParts {
  std::vector<Vec3> points, edges;  // the edges' ends, in pairs

  bool empty() const { return points.empty() && edges.empty(); }
  template <class Place>
  void append(const LooseParts& more, const Place& place) {
    for (const Vec3& point : more.points) points.push_back(place(point));
    for (const Vec3& end : more.edges) edges.push_back(place(end));
  }
};

// A node of a mesh file, with or without triangles.
struct MeshObject {
  std::string name;
  int parent = -1;  // an earlier object
  Purpose purpose = Purpose::plant;
  std::optional<int> level;  // of detail, where the file has several
  int finest = -1;           // the object whose MSFT_lod lists this one
  bool is_empty = true;
  // Its own frame in the file's. Triangles are in the file's already, so only an empty object needs these.
  Vec3 origin;
  std::array<Vec3, 3> axes{Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}};
  std::string gltf;  // JSON of what else its "node" and its "mesh" say
  LooseParts loose;  // in the file's frame
  int bone = -1;     // of the rig, if it hangs from one; `parent` is then the object above the rig
};

// Ground or a pot, at its finest level.
inline bool is_drawn_still(const MeshObject& object) {
  return object.purpose == Purpose::ground && object.level.value_or(0) == 0;
}

// A mesh file, less its triangles and materials.
struct MeshOutline {
  struct Bone {
    MeshObject object;  // whose parent is an earlier bone
    int holder = -1;    // the object that a first bone is under
  };

  std::vector<MeshObject> objects;
  std::vector<Bone> rig;
  std::string gltf;                         // JSON of what it says of itself, such as its copyright
  std::vector<std::string> cannot_be_kept;  // by a bake, such as "2 animations"

  // `place` takes a point to another frame, and `span` a difference of two.
  template <class Place, class Span>
  void move(const Place& place, const Span& span) {
    const auto move_one = [&](MeshObject& object) {
      object.origin = place(object.origin);
      for (Vec3& axis : object.axes) axis = span(axis);
      object.loose.append(std::exchange(object.loose, {}), place);
    };
    for (MeshObject& object : objects) move_one(object);
    for (Bone& bone : rig) move_one(bone.object);
  }
};

// A value at each vertex that means nothing to Bough, such as glTF's _WIND.
struct VertexAttribute {
  std::string name;
  int width = 4;
  std::vector<Rgba> values;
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

  // A recording keeps none of these, and any may be empty.
  std::vector<Rgba> tangents;  // as in glTF; all zero for a vertex that has none
  std::vector<VertexAttribute> attributes;
  std::vector<int> object_of_triangle;  // of the outline, or -1
  MeshOutline outline;
  // Of a baked asset: its collision shapes and ground, which get nothing baked. They have objects and
  // materials of their own among this surface's.
  std::shared_ptr<const Surface> still;

  int vertices() const { return static_cast<int>(positions.size()); }
  int object_of(std::size_t triangle) const {
    return triangle < object_of_triangle.size() ? object_of_triangle[triangle] : -1;
  }
  Purpose purpose_of(std::size_t triangle) const;
  // In all but their positions.
  bool are_alike(int vertex, int other) const;
  // Gives the vertices that lack them no normal, UVs of zero and white.
  void pad_attributes();
  // Gives each vertex that has no normal the mean of its triangles'.
  void fill_normals();
  // With those vertices, in that order, but no triangles or materials.
  Surface with_vertices(std::span<const int> chosen) const;
  // With those triangles, which go on naming this surface's materials and objects. `kept` gets its vertices.
  Surface with_triangles(std::span<const int> chosen, std::vector<int>& kept) const;
  // Adds the vertices and triangles of another, whose materials and objects are numbered as this one's.
  void append(const Surface& more);
};

// The values at some indices, in their order.
template <class T>
std::vector<T> gathered(const std::vector<T>& values, std::span<const int> indices) {
  std::vector<T> result;
  result.reserve(indices.size());
  for (const int index : indices) result.push_back(values[index]);
  return result;
}

// `turn` takes a direction to another, of any length.
template <class Turn>
void turn_tangents(std::span<Rgba> tangents, const Turn& turn) {
  for (Rgba& tangent : tangents) {
    const Vec3 turned = normalized(turn(Vec3{tangent[0], tangent[1], tangent[2]}));
    for (int axis = 0; axis < 3; ++axis) tangent[axis] = static_cast<float>(turned[axis]);
  }
}

// Along a triangle's normal, and as long as its area.
inline Vec3 area_vector(std::span<const Vec3> points, const Index3& triangle) {
  return 0.5 * cross(points[triangle.y] - points[triangle.x], points[triangle.z] - points[triangle.x]);
}

Bounds bounds_of(std::span<const Vec3> points);

}  // namespace bough
