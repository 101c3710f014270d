#pragma once

// A mesh's materials in the terms that glTF has.

#include <map>

#include "sim/tree/surface.h"

namespace bough {

struct GltfMaterials {
  // A texture with no slot has the role base_colour, normal, occlusion, emissive or roughness, which holds
  // the metallic too. Each is an embedded image, or else only the name of a file that was not found.
  std::vector<Material> materials;
  std::map<std::string, std::string> files;  // images that glTF has no place for
  std::vector<std::string> warnings;
};

GltfMaterials for_gltf(std::span<const Material> materials);

}  // namespace bough
