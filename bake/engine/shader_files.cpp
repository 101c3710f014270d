// The shaders are written in the part of GLSL that becomes HLSL word for word.

#include "bake/engine/shader_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "bake/shader_inputs.h"

namespace bough {
namespace {

// It leaves out the asset's name, since some compilers of shaders take only ASCII.
constexpr std::string_view opening =
    R"(// A plant's motion, baked by Bough. Lengths are in cm, in the mesh's own axes as Unreal has them.
//   plant_offset(position, lookup, colour, normal)  gives a vertex's offset from rest, and turns its normal.
//   plant_pivot(lookup, colour)                     gives its pivot, to show as a colour.
//   plant_flutter(position, leaf, normal)           with leaves, gives an offset to add before that one is found.
//   plant_frond_offset(position, lookup, colour, leaf, normal)  in grass with fronds, stands in for plant_offset().
// `lookup` is its baked UV, `leaf` the UV of its leaf, and `colour` its vertex colour. HOWTO.md has the rest.

)";

std::string literal_of(std::span<const float> values) {
  std::vector<std::string> numbers;
  for (const float value : values) {
    numbers.push_back(fmt::to_string(value));
    if (numbers.back().find_first_of(".e") == std::string::npos) numbers.back() += ".0";
  }
  return fmt::format("{}({})", values.size() == 1 ? "" : fmt::format("vec{}", values.size()),
                     fmt::join(numbers, ", "));
}

// A long one is cut into fours.
std::string definitions_of(std::span<const Uniform> constants) {
  std::string text;
  for (auto [name, values] : constants) {
    for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
    if (values.size() <= 4) text += fmt::format("#define {} {}\n", name, literal_of(values));
    for (std::size_t n = 0; values.size() > 4 && 4 * n < values.size(); ++n)
      text += fmt::format("#define {}_{} {}\n", name, n, literal_of(std::span(values).subspan(4 * n, 4)));
  }
  return text + '\n';
}

std::string as_hlsl(std::string_view glsl) {
  static const std::map<std::string_view, std::string_view> words{
      {"vec2", "float2"},        {"vec3", "float3"}, {"vec4", "float4"}, {"ivec2", "int2"},
      {"ivec4", "int4"},         {"mix", "lerp"},    {"fract", "frac"},  {"floatBitsToUint", "asuint"},
      {"sampler2D", "Texture2D"}};
  const auto is_in_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  std::string hlsl;
  while (!glsl.empty()) {
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(glsl, is_in_word) - glsl.begin());
    const std::string_view word =
        glsl.substr(0, glsl.starts_with("uniform ") ? 8 : max<std::size_t>(length, 1));
    if (word != "uniform ") hlsl += words.contains(word) ? words.at(word) : word;
    glsl.remove_prefix(word.size());
  }
  return hlsl;
}

std::vector<std::string> uniforms_in(const std::string& glsl) {
  std::vector<std::string> names;
  std::istringstream lines(glsl);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("uniform ")) continue;
    const std::size_t first = line.find(' ', 8) + 1;
    names.push_back(line.substr(first, line.find_first_of("[;") - first));
  }
  return names;
}

// Not every compiler takes one struct within another.
std::string take_structs(std::string& hlsl) {
  constexpr std::string_view closing = "\n};\n";
  std::string structs;
  for (std::size_t at = hlsl.find("\nstruct "); at != std::string::npos; at = hlsl.find("\nstruct ", at)) {
    const std::size_t length = hlsl.find(closing, at) + closing.size() - at;
    structs += hlsl.substr(at, length);
    hlsl.erase(at, length);
  }
  return structs;
}

// A Custom node is the body of a function, which can hold functions only within a struct. Its first line
// lists its inputs, for people and for unreal_import.py.
std::string custom_node(std::string hlsl, std::vector<std::string> inputs,
                        std::span<const std::string> uniforms, std::string_view result) {
  constexpr int term_pairs = 10;
  std::string handing;
  for (const std::string& name : uniforms) {
    if (name != "shape_terms") {
      inputs.push_back(name);
      handing += fmt::format("plant.{0} = {0};\n", name);
    }
    if (name == "noise_texture") handing += "plant.wrap_sampler = noise_textureSampler;\n";
    for (int n = 0; name == "shape_terms" && n < term_pairs; ++n) {
      inputs.push_back(fmt::format("terms_{}", n));
      handing +=
          fmt::format("plant.shape_terms[{1}] = terms_{0}.xy;\nplant.shape_terms[{2}] = terms_{0}.zw;\n", n,
                      2 * n, 2 * n + 1);
    }
  }
  const std::string structs = take_structs(hlsl);
  return fmt::format("// Inputs: {}\n{}\nstruct Plant {{\n{}}};\n\nPlant plant;\n{}{}\n",
                     fmt::join(inputs, " "), structs, hlsl, handing, result);
}

}  // namespace

std::string glsl_of(std::string_view entry, std::span<const Uniform> constants) {
  return definitions_of(constants) + with_includes(entry);
}

void add_shader(std::string_view entry, std::span<const Uniform> constants, Asset& asset) {
  const std::string head = std::string(opening) + definitions_of(constants);
  const std::string body = with_includes(entry) + (asset.leaf_uv_set ? with_includes("flutter") : "") +
                           (asset.has_fronds() ? with_includes("fronds") : "");
  // A Custom node may not hold a sampler that it is not handed.
  const bool has_sampler = body.find("textureLod") != std::string::npos;
  const std::string hlsl = fmt::format("{}{}{}\n{}", as_hlsl(head), shipped_shader("glsl_in_hlsl"),
                                       has_sampler ? shipped_shader("sampler_in_hlsl") : "", as_hlsl(body));
  asset.files[asset.shader_file()] = head + body;
  asset.files[asset.name + ".hlsl"] = hlsl;

  std::vector<std::string> uniforms = uniforms_in(body);
  const std::string start = "float3 normal = float3(0.0, 0.0, 1.0);\n";
  const std::string offset = asset.has_fronds()
                                 ? "plant_frond_offset(position + flutter, lookup, colour, leaf, normal);"
                                 : "plant_offset(position + flutter, lookup, colour, normal);";
  asset.files["unreal_offset_node.txt"] =
      asset.leaf_uv_set
          ? custom_node(hlsl, {"position", "lookup", "colour", "leaf"}, uniforms,
                        start + "float3 flutter = plant.plant_flutter(position, leaf, normal);\n" +
                            "return flutter + plant." + offset)
          : custom_node(hlsl, {"position", "lookup", "colour"}, uniforms,
                        start + "return plant.plant_offset(position, lookup, colour, normal);");
  if (asset.armature) return;
  std::erase_if(uniforms, [](const std::string& name) { return !name.ends_with("_texture"); });
  asset.files["unreal_pivot_node.txt"] = custom_node(
      hlsl, {"lookup", "colour"}, uniforms, "return frac(plant.plant_pivot(lookup, colour) * 0.0973);");
}

}  // namespace bough
