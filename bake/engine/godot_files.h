#pragma once

#include "bake/asset.h"

namespace bough {

// Gives an asset that has a shader a material for Godot 3, and the settings and the script that import it.
// `wind` is the material's first, in m/s.
void add_godot_files(const Vec3& wind, Asset& asset);

}  // namespace bough
