#pragma once

#include "sim/import/trees/gltf_file.h"
#include "sim/import/trees/mesh_scene.h"

namespace bough {

inline constexpr const char* draco_extension = "KHR_draco_mesh_compression";

struct GltfPrimitive {
  MeshScene::Primitive primitive;  // whose material is not set; with no triangles if it is points or lines
  std::vector<bool> are_uvs_quantised;  // for each set
};

GltfPrimitive read_primitive(GltfFile& file, const nlohmann::json& primitive);

}  // namespace bough
