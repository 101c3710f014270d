#pragma once

#include "bake/armature.h"
#include "bake/files/glb_document.h"

namespace bough {

// Adds the joints as the first nodes, their skin and its loop. Returns the nodes that have no parent.
std::vector<int> add_skin(const Armature& armature, const std::string& name, GlbDocument& document);

// As glTF lists them.
inline nlohmann::json gltf_vector(const Vec3& v) { return {v.x + 0, v.y + 0, v.z + 0}; }

}  // namespace bough
