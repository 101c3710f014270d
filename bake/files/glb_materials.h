#pragma once

#include <map>

#include "bake/files/glb_document.h"
#include "sim/tree/surface.h"

namespace bough {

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

}  // namespace bough
