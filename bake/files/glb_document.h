#pragma once

#include <nlohmann/json.hpp>

#include <map>
#include <set>
#include <span>

#include "bake/armature.h"
#include "sim/tree/surface.h"

namespace bough {

// A GLB while it is being put together.
class GlbDocument {
 public:
  using Json = nlohmann::json;
  enum class Target : std::uint16_t { none = 0, vertices = 34962, indices = 34963 };
  enum class Component : std::uint16_t { short_index = 5123, index = 5125, real = 5126 };

  Json json = Json::object();

  // These return the number of what they add.
  int add(const char* list, Json item);
  int add_view(std::span<const std::byte> bytes, Target target = Target::none);
  template <class T>
  int add_accessor(const std::vector<T>& values, std::size_t width, Target target = Target::none,
                   Component component = Component::real) {
    return add_accessor(std::as_bytes(std::span(values)), width, target, component);
  }

  // It is declared as used in any case, like every other.
  void require_extension(const std::string& name) { required_.insert(name); }
  std::string bytes() &&;

 private:
  int add_accessor(std::span<const std::byte> bytes, std::size_t width, Target target, Component component);

  std::string buffer_;
  std::set<std::string> required_;
};

// An empty text is an empty object.
nlohmann::json object_in(const std::string& text);

// Writes each material that is used, with its textures, samplers and images, and none of them twice.
class GlbMaterials {
 public:
  // They must be as for_gltf() leaves them.
  GlbMaterials(std::span<const Material> materials, GlbDocument& document)
      : materials_(materials), document_(document) {}

  // Its number in the file.
  int add(int material);

 private:
  using Json = nlohmann::json;

  int add_once(const char* list, const Json& item);
  int add_image(const Texture& texture, Json image);
  // `sources` are the images of one slot.
  Json add_texture(std::span<const Texture> sources);

  std::span<const Material> materials_;
  GlbDocument& document_;
  std::map<int, int> written_;
  std::map<std::string, int> items_;  // by their list and their JSON
  std::map<const void*, int> views_;  // of images
};

// Adds the joints as the first nodes, their skin and its loop. Returns the nodes that have no parent.
std::vector<int> add_skin(const Armature& armature, const std::string& name, GlbDocument& document);

// As glTF lists them.
inline nlohmann::json gltf_vector(const Vec3& v) { return {v.x + 0, v.y + 0, v.z + 0}; }

}  // namespace bough
