#pragma once

#include "bake/asset.h"

namespace bough {

// Gives an asset the settings and the script that import it into Godot 3, and a material of any shader.
// `wind` is the material's first, in m/s.
void add_godot_files(const Vec3& wind, Asset& asset);

}  // namespace bough
