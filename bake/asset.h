#pragma once

// What a bake's folder holds. docs/bakes.md gives the formats.

#include <functional>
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

// The shader that a preview sets beside a bake. It is in no other file.
struct StockShader {
  std::string glsl;
  std::vector<BakedTexture> textures;
  std::vector<Uv> lookups;  // for each vertex; empty if the plant has no elements for it to turn
};

inline constexpr const char* experiment_file_name = "experiment.toml";
inline constexpr const char* frond_sampler = "frond_texture";

struct Asset {
  std::string kind, name;
  Surface surface;                 // m, with z up
  Vec3 origin;                     // m: where it stands in its experiment
  std::vector<int> baked_uv_sets;  // the last is the one that its shader reads
  std::optional<int> leaf_uv_set;  // which names each vertex's leaf, or its place on a frond
  std::vector<BakedTexture> textures;
  std::optional<Armature> armature;
  std::map<std::string, std::string> files;  // any others, by name
  std::vector<Fact> facts;
  StockShader stock;
  std::vector<bool> foliage;  // for its preview: which vertices are of leaves, as far as is known

  bool has_baked_colours() const { return kind == "grass" || kind == "morph"; }
  bool has_runtime() const { return kind == "articulated"; }
  // Whether its shader has plant_frond_offset().
  bool has_fronds() const;
  std::string runtime_file() const { return name + ".bough"; }
  std::string mesh_file() const { return name + ".glb"; }
  std::string shader_file() const { return name + ".glsl"; }
  std::string filters_file() const { return name + "_filters.bin"; }
  std::string dynamic_wind_file() const { return name + "_DynamicWind.json"; }
};

// Makes room for baked data among a mesh's own UV sets and vertex colours.

// Puts the baked sets after the first, which is the user's, and lists them in the asset. The user's
// others come next.
void set_baked_uvs(Asset& asset, std::vector<std::vector<Uv>> baked, std::vector<std::string>& warnings);
// Puts them before the user's.
void set_baked_colours(Surface& surface, std::vector<Rgba> baked, std::vector<std::string>& warnings);

// The triangles that are drawn alike, by their material and by whether they are of leaves. `is_foliage` is
// asked only about those whose material has neither a telling name nor a texture.
using DrawnParts = std::map<std::pair<int, bool>, std::vector<Index3>>;
DrawnParts parts_to_draw(const Asset& asset, const Surface& surface,
                         const std::function<bool(std::size_t)>& is_drawn,
                         const std::function<bool(const Index3&)>& is_foliage);

// Of the corners of its finest level's triangles, so that it does not depend on how vertices are shared.
Vec3 mean_colour_of(const Surface& surface);

}  // namespace bough
