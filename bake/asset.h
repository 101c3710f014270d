#pragma once

// What a bake's folder holds. docs/bakes.md gives the formats.

#include <map>
#include <variant>

#include "bake/armature.h"
#include "bake/float_texture.h"

namespace bough {

// Something that a bake states. A slash in its name makes it a member of a group.
struct Fact {
  using Value = std::variant<bool, std::int64_t, double, std::string, std::vector<double>>;

  std::string name;
  Value value;
};

struct BakedTexture {
  std::string file;  // an EXR of half floats, or a TGA of bytes
  FloatTexture texture;
};

// Ground or a pot, at its finest level.
inline bool is_drawn_still(const MeshObject& object) {
  return object.purpose == Purpose::ground && object.level.value_or(0) == 0;
}

inline constexpr const char* experiment_file_name = "experiment.toml";

struct Asset {
  std::string kind, name;
  Surface surface;                 // m, with z up
  Vec3 origin;                     // m: where it stands in its experiment
  std::vector<int> baked_uv_sets;  // the last is the one that its shader reads
  std::optional<int> leaf_uv_set;  // which names each vertex's leaf, if any flutter
  std::vector<BakedTexture> textures;
  std::optional<Armature> armature;
  std::map<std::string, std::string> files;  // any others, by name
  std::vector<Fact> facts;

  std::string mesh_file() const { return name + ".glb"; }
  std::string shader_file() const { return name + ".glsl"; }
  std::string filters_file() const { return name + "_filters.bin"; }
  std::string dynamic_wind_file() const { return name + "_DynamicWind.json"; }
};

}  // namespace bough
