#pragma once

#include <string>

namespace bough {

// A bake's GLSL in the language of Godot 3. The time, the wind and the plant's place become varyings, for
// its vertex() to set.
std::string as_godot_functions(std::string glsl);

}  // namespace bough
