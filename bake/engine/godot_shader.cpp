// Godot 3.2's language is GLSL ES with no preprocessor, structs, arrays of uniforms, variable indices or
// shadowed names. Each step here takes one of those out, as far as bake/shaders uses it.

#include "bake/engine/godot_shader.h"

#include <fmt/format.h>

#include <bit>
#include <functional>
#include <map>
#include <regex>
#include <set>
#include <sstream>
#include <vector>

namespace bough {
namespace {

using Match = std::smatch;

std::string rewritten(const std::string& text, const std::string& pattern,
                      const std::function<std::string(const Match&)>& change) {
  const std::regex expression(pattern);
  std::string result;
  auto rest = text.begin();
  for (std::sregex_iterator match(text.begin(), text.end(), expression), end; match != end; ++match) {
    result.append(rest, (*match)[0].first).append(change(*match));
    rest = (*match)[0].second;
  }
  return result.append(rest, text.end());
}

std::string rewritten(const std::string& text, const std::string& pattern, const std::string& format) {
  return std::regex_replace(text, std::regex(pattern), format);
}

// Godot hands the driver only six digits of a literal, and the hash in noise.glsl needs them all.
std::string with_exact_literals(const std::string& line) {
  static const std::regex long_literal(R"(\b\d\.\d{7,}\b)");
  Match match;
  if (!std::regex_search(line, match, long_literal)) return line;
  return fmt::format("{}intBitsToFloat({}){}", match.prefix().str(), std::bit_cast<int>(std::stof(match[0])),
                     with_exact_literals(match.suffix()));
}

std::string preprocessed(const std::string& glsl) {
  std::map<std::string, std::string> macros;
  const auto expanded = [&](const std::string& text) {
    return rewritten(text, R"(\w+)", [&](const Match& word) {
      return macros.contains(word[0]) ? macros.at(word[0]) : word.str();
    });
  };
  std::string code;
  bool is_skipping = false;
  std::istringstream lines(glsl);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string directive;
    std::string name;
    words >> directive >> name >> std::ws;
    if (directive == "#ifndef" || directive == "#endif") {
      is_skipping = macros.contains(name);
    } else if (directive == "#define") {
      std::getline(words, macros[name]);
    } else if (!is_skipping && directive != "//") {
      line.resize(std::min(line.size(), line.find("//")));
      code += with_exact_literals(line.substr(0, line.find_last_not_of(' ') + 1)) + '\n';
    }
  }
  // One macro may name another. Godot would write a - (-1.0) as a--1.0.
  return rewritten(expanded(expanded(code)), R"(- \(-)", "+ (");
}

struct Member {
  std::string type, name;
};

// One that a function returns must be one value, so each member becomes a column.
std::string with_struct_as_matrix(std::string code, const std::string& type,
                                  const std::vector<Member>& members) {
  for (std::size_t n = 0; n < members.size(); ++n) {
    code = rewritten(code, R"(\.)" + members[n].name + R"(\b)",
                     fmt::format("[{}].{}", n, members[n].type == "float" ? "x" : "xyz"));
  }
  return rewritten(code, R"(\b)" + type + R"(\b)", "mat4");
}

// Each member becomes a variable, a parameter and an argument of its own.
std::string with_struct_spread(std::string code, const std::string& type,
                               const std::vector<Member>& members) {
  Match first;
  if (!std::regex_search(code, first, std::regex(type + R"( (\w+))"))) return code;
  const std::string variable = first[1];
  std::vector<std::string> names;
  std::vector<std::string> declarations;
  for (const auto& [own_type, name] : members) {
    names.push_back(fmt::format("{}_{}", variable, name));
    declarations.push_back(fmt::format("{} {}", own_type, names.back()));
  }
  code = rewritten(code, fmt::format("{} {};", type, variable),
                   fmt::format("{};", fmt::join(declarations, ";\n  ")));
  code = rewritten(code, fmt::format("{} {}", type, variable), fmt::to_string(fmt::join(declarations, ", ")));
  code = rewritten(code, R"(\b)" + variable + R"(\.)", variable + "_");
  return rewritten(code, R"(\b)" + variable + R"(\b)", fmt::to_string(fmt::join(names, ", ")));
}

std::string without_structs(std::string code) {
  const std::regex definition(R"(struct (\w+) \{([^}]*)\};)");
  for (Match match; std::regex_search(code, match, definition);) {
    const std::string type = match[1];
    std::istringstream words(match[2]);
    code.erase(match.position(), match.length());
    std::vector<Member> members;
    // An array of up to four vec4 is a matrix.
    for (std::string own_type, name; words >> own_type >> name;)
      members.push_back({name.ends_with("];") ? "mat4" : own_type, name.substr(0, name.find_first_of("[;"))});
    code = code.find(fmt::format("\n{} ", type)) != std::string::npos
               ? with_struct_as_matrix(code, type, members)
               : with_struct_spread(code, type, members);
  }
  return code;
}

// Modal's terms come by fours, as they do in Unreal.
std::string without_uniform_array(const std::string& code) {
  const std::string called = rewritten(code, R"(shape_terms\[([a-z]\w*)\])", "shape_term($1)");
  return rewritten(called, R"(uniform vec2 shape_terms\[(\d+)\];)", [](const Match& match) {
    std::string uniforms;
    std::string choices;
    for (int n = 0; 2 * n < std::stoi(match[1]); ++n) {
      uniforms += fmt::format("uniform vec4 terms_{};\n", n);
      choices += fmt::format("  if (term / 2 == {0}) pair = terms_{0};\n", n);
    }
    return fmt::format(
        "{}\nvec2 shape_term(int term) {{\n  vec4 pair = vec4(0.0);\n{}  return term % 2 == 0 ? pair.xy : "
        "pair.zw;\n}}",
        uniforms, choices);
  });
}

// All that is indexed has four elements.
std::string without_variable_indices(const std::string& code) {
  return rewritten(code, R"((\w+)\[([a-z][^\]]*)\])",
                   "($2 == 0 ? $1[0] : ($2 == 1 ? $1[1] : ($2 == 2 ? $1[2] : $1[3])))");
}

std::string with_inputs_as_varyings(const std::string& code) {
  std::string functions = rewritten(code, R"(uniform \w+ (time|wind_velocity|object_position);\n)", "");
  // A parameter may not have a varying's name.
  for (Match match; std::regex_search(functions, match, std::regex(R"(float time[,)])"));) {
    const std::size_t length = functions.find("\n}", match.position()) - match.position();
    functions.replace(match.position(), length,
                      rewritten(functions.substr(match.position(), length), R"(\btime\b)", "own_time"));
  }
  return "varying float time;\nvarying vec3 wind_velocity;\nvarying vec3 object_position;\n" +
         rewritten(functions, "uniform float blend_time;",
                   "uniform float blend_time : hint_range(0, 1) = 1.0;");
}

// Godot stores every texture of bytes as sRGB, and asks the driver not to decode it. texelFetch() does not
// heed that.
std::string without_texel_fetches(const std::string& code) {
  return "vec4 texel_in(sampler2D image, ivec2 texel, int level) {\n"
         "  return textureLod(image, (vec2(texel) + 0.5) / vec2(textureSize(image, level)), "
         "float(level));\n}\n" +
         rewritten(code, "texelFetch", "texel_in");
}

}  // namespace

std::string as_godot_functions(std::string glsl) {
  for (const auto step :
       {preprocessed, without_uniform_array, without_texel_fetches, with_inputs_as_varyings})
    glsl = step(glsl);
  return rewritten(without_variable_indices(without_structs(std::move(glsl))), "\n\n\n+", "\n\n");
}

}  // namespace bough
