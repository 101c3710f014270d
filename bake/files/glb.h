#pragma once

#include <filesystem>
#include <map>

#include "bake/armature.h"
#include "sim/tree/surface.h"

namespace bough {

// A mesh's materials in the terms that glTF has.

struct GltfMaterials {
  // A texture with no slot has the role base_colour, normal, occlusion, emissive or roughness, which holds
  // the metallic too. Each is an embedded image, or else only the name of a file that was not found.
  std::vector<Material> materials;
  std::map<std::string, std::string> files;  // images that glTF has no place for
  std::vector<std::string> warnings;
};

GltfMaterials for_gltf(std::span<const Material> materials);

// The bytes of a GLB with a node for each object, and with an armature a skin and its loop. The materials
// must be as for_gltf() leaves them.
std::string as_glb(const std::string& name, const Surface& surface, std::span<const Material> materials,
                   const std::optional<Armature>& armature);

// Gives an armature, whose joints have been read from that file, the loop that as_glb() wrote. Throws an
// InputError if there is none.
void read_loop(const std::filesystem::path& file, Armature& armature);

}  // namespace bough
