#pragma once

// The JSON of a glTF and the numbers that it points to, with every index, count and offset checked.

#include <nlohmann/json.hpp>

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "sim/import/trees/mesh_scene.h"
#include "sim/import/trees/tree_format.h"
#include "sim/tree/surface.h"

namespace bough {

// glTF's EXT_meshopt_compression and KHR_meshopt_compression.

struct MeshoptStream {
  std::string_view bytes;
  std::size_t count = 0, stride = 0;  // of its elements, and the bytes in each
  std::string mode, filter;           // by the extension's names
};

// Nothing if it is damaged, or breaks a rule of the extension.
std::optional<std::string> unpack_meshopt(const MeshoptStream& stream);

// An accessor's values, whatever they were stored as.
struct GltfValues {
  std::size_t width = 1;
  std::vector<float> numbers;
  bool were_floats = true;

  std::size_t count() const { return numbers.size() / width; }
  // What a row lacks is taken from `rest`.
  template <std::size_t Width>
  std::array<float, Width> row(std::size_t index, std::array<float, Width> rest = {}) const {
    std::copy_n(&numbers[index * width], std::min(Width, width), rest.begin());
    return rest;
  }
};

inline bool is_index(float value, std::size_t count) {
  return value >= 0 && value < static_cast<float>(count);
}

// A value of the wrong type throws the JSON library's exception, which refuse() takes.
class GltfFile {
 public:
  using Json = nlohmann::json;

  explicit GltfFile(TreeSource& source);

  const TreeSource& source() const { return source_; }
  const Json& json() const { return json_; }
  // Of a list such as "nodes". Later messages name it as their place.
  const Json& item(const char* list, const Json& index);
  std::size_t whole(const Json& number) const;

  std::string_view view(const Json& index);
  GltfValues accessor(const Json& index);
  // The bytes in a data URI, or else nothing.
  std::optional<std::string> data_in(const std::string& uri) const;
  std::filesystem::path file_at(const std::string& uri) const;
  // Call before making room for so many bytes, since a small file can name the same ones many times.
  void spend(double bytes);

  [[noreturn]] void refuse(std::string_view cause) const;
  [[noreturn]] void refuse(const Json::exception& error) const;

 private:
  std::string_view buffer(const Json& index);
  std::string_view range_of(const Json& view);
  std::vector<float> numbers_at(const Json& place, const Json& type, std::size_t count, std::size_t width);
  void apply_sparse(const Json& sparse, const Json& type, GltfValues& values);

  const TreeSource& source_;
  Json json_;
  std::string_view own_buffer_;                            // of a GLB
  std::map<std::size_t, std::string> buffers_, unpacked_;  // the second by view
  std::string place_;
  double spent_ = 0;
};

// Null if there is none, so that calls can be nested.
const nlohmann::json& member(const nlohmann::json& object, const char* key);

// Turns whole numbers of a component type into shares of its range.
void normalise_components(std::size_t component_type, std::vector<float>& numbers);

// All of a file's, each with its whole JSON. A texture that has an image in several formats is listed once
// for each, the most widely read first.
std::vector<Material> read_materials(GltfFile& file);

// A quantised UV set is put back to size by a transform on every texture that reads it. If all of a
// material's have the same one, this takes it off them and applies it to the UVs of the material's surfaces.
void dequantise_uvs(Material& material, int set, std::span<Surface* const> surfaces);

inline constexpr const char* draco_extension = "KHR_draco_mesh_compression";

struct GltfPrimitive {
  MeshScene::Primitive primitive;  // whose material is not set; with no triangles if it is points or lines
  std::vector<bool> are_uvs_quantised;  // for each set
  LooseParts loose;
};

GltfPrimitive read_primitive(GltfFile& file, const nlohmann::json& primitive);

}  // namespace bough
