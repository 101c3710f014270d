#pragma once

#include <filesystem>

#include "bake/armature.h"

namespace bough {

// The bytes of a GLB with a node for each object, and with an armature a skin and its loop. The materials
// must be as for_gltf() leaves them.
std::string as_glb(const std::string& name, const Surface& surface, std::span<const Material> materials,
                   const std::optional<Armature>& armature);

// Gives an armature, whose joints have been read from that file, the loop that as_glb() wrote. Throws an
// InputError if there is none.
void read_loop(const std::filesystem::path& file, Armature& armature);

}  // namespace bough
