#pragma once

// A file of nested objects that share meshes, as glTF and FBX are, before it is laid out flat.

#include "core/mat3.h"
#include "sim/import/mesh/mesh_model.h"
#include "sim/import/trees/tree_format.h"

namespace bough {

struct Affine {
  Mat3 linear = Mat3::diagonal(1);
  Vec3 shift;

  Vec3 operator()(const Vec3& point) const { return linear * point + shift; }
  friend Affine operator*(const Affine& outer, const Affine& inner) {
    return {outer.linear * inner.linear, outer.linear * inner.shift + outer.shift};
  }
};

struct MeshScene {
  // Triangles of one material, in the frame of whatever uses them.
  struct Primitive {
    Surface surface;            // with no materials
    int material = -1;          // if it has none
    std::vector<Binding> skin;  // to a skin's joints; empty, or one for each vertex
  };
  struct Joint {
    int node = -1;  // if the file lacks it
    Affine inverse_bind;
  };
  struct Use {
    int primitive = 0;
    int skin = -1;
  };
  struct Node {
    MeshObject object;  // whose `parent` and `finest` are earlier nodes
    Affine world;
    std::vector<Use> uses;
    std::vector<Affine> instances{Affine{}};  // within its own frame
    std::shared_ptr<const LooseParts> loose;  // likewise, or null
  };

  std::vector<Node> nodes;  // the first stands for the file, and is no object unless it has triangles
  std::vector<Primitive> primitives;
  std::vector<std::vector<Joint>> skins;
  std::vector<Material> materials;
  MeshOutline outline;  // with no objects
};

// A skinned mesh comes in the pose that its bones have. Each object with no material gets one of its own.
MeshModel flattened(const TreeSource& source, MeshScene scene);

// Of an animation, but for an exporter's rounding.
inline bool is_same_key(float one, float other) {
  return std::abs(one - other) <= 1e-4F * max(1.0F, std::abs(one));
}

// Adds "3 animations" or "an animation" to a list of the outline's, unless the count is zero.
void note_count(std::vector<std::string>& list, std::size_t count, std::string_view one,
                std::string_view many);
// The same, with the first few of those names that are not empty.
void note_names(std::vector<std::string>& list, std::vector<std::string> names, std::string_view one,
                std::string_view many);

// How a texture is laid on, in a format whose v counts from the bottom.
struct TextureMapping {
  Uv shift{0, 0};
  Uv scale{1, 1};
  bool is_clamped = false;
  float strength = 1;  // of a normal map

  // For Texture::gltf. Empty if glTF lays one so by default.
  std::string in_gltf() const;
};

// Reads the source's content, given as `bytes`, in the format that has an ending such as "fbx". Files that it
// refers to are sought beside the source. A skinned mesh comes in the pose that its bones have in the file.
// The unit and up axis are the file's if it states them, and otherwise metres and y.
MeshModel read_with_assimp(const TreeSource& source, std::string_view bytes, std::string_view ending);

}  // namespace bough
