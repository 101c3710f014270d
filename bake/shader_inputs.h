#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "bake/float_texture.h"
#include "sim/models/motion_model.h"

namespace bough {

// The text of a file in bake/shaders, or in bake/shipped or runtime, by its name less the ending.
std::string_view shipped_shader(std::string_view name);
std::string_view shipped_file(std::string_view name);

// That of a shader, with each #include "NAME.glsl" replaced likewise.
std::string with_includes(std::string_view name,
                          const std::function<std::string_view(std::string_view)>& text_of = shipped_shader);

// What the shaders in bake/shaders are given, so that they move a tree as its model does.

// A uniform of the shader, or an array of them. Whole numbers are given as floats too.
struct Uniform {
  std::string name;
  std::vector<float> values;
};

// What stays the same from frame to frame.
struct ShaderAssets {
  std::string shader;  // its name
  std::vector<FloatTexture> textures;
  // A mixture has one of `materials` for each of its copies, and their `weights`.
  std::vector<Uniform> uniforms;
  std::vector<int> station_of_element;
};

struct ShaderFrame {
  std::vector<Uniform> uniforms;
  std::vector<Rgba> element_winds;  // m/s in Unreal's axes, for wind_at()
};

// The elements are the tree's branches, and nothing is rounded to a file's precision. Empty for a model
// that has no shader, or whose options take it beyond what its shader does.
std::optional<ShaderAssets> shader_assets(const ModelKind& kind, const ModelContext& context,
                                          const Parameters& parameters, const MotionModel& model);

// For a model that has just advanced with that input.
ShaderFrame shader_frame(const ModelKind& kind, const ShaderAssets& assets, const MotionModel& model,
                         const MotionInput& input);

// Of a shader's material, which have the names of its model's parameters.
std::vector<Uniform> material_members(const Parameters& parameters);

// The noise of pivot_painter.glsl.
FloatTexture noise_texture();

}  // namespace bough
