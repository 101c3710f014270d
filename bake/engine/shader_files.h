#pragma once

#include "bake/asset.h"
#include "bake/shader_inputs.h"

namespace bough {

// The shader bake/shaders/ENTRY.glsl, with those constants.
std::string glsl_of(std::string_view entry, std::span<const Uniform> constants);

// Gives an asset the shader bake/shaders/ENTRY.glsl, with those constants and any flutter and fronds: as
// GLSL, as HLSL, and as the code of two Custom nodes for Unreal.
void add_shader(std::string_view entry, std::span<const Uniform> constants, Asset& asset);

}  // namespace bough
