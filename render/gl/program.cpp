#include "render/gl/program.h"

#include <epoxy/gl.h>
#include <fmt/format.h>

#include "bake/shader_inputs.h"
#include "core/error.h"

namespace bough::gl {
namespace {

std::string_view text_of(std::string_view name) {
  static const std::map<std::string_view, std::string_view> files{
#include "drawing_shaders.inc"
  };
  const auto found = files.find(name);
  return found == files.end() ? shipped_shader(name) : found->second;
}

[[noreturn]] void refuse(std::string_view file, std::string_view log) {
  throw RunError(fmt::format("this OpenGL driver could not build the shader {}.glsl: {}", file, log));
}

void attach(GLuint program, GLenum stage, std::string_view file, const std::vector<std::string>& options,
            std::string_view preface) {
  std::string source = fmt::format("#version 330 core\n#define {}\n#define VARYING {}\n",
                                   stage == GL_VERTEX_SHADER ? "VERTEX" : "FRAGMENT",
                                   stage == GL_VERTEX_SHADER ? "out" : "in");
  for (const std::string& option : options) source += fmt::format("#define {}\n", option);
  source += fmt::format("{}\n{}", preface, with_includes(file, text_of));
  const char* text = source.c_str();
  const GLuint shader = glCreateShader(stage);
  glShaderSource(shader, 1, &text, nullptr);
  glCompileShader(shader);
  GLint compiled = 0;
  std::array<char, 2048> log{};
  glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
  glGetShaderInfoLog(shader, log.size(), nullptr, log.data());
  glAttachShader(program, shader);
  glDeleteShader(shader);
  if (compiled == 0) refuse(file, log.data());
}

}  // namespace

Program::Program(std::string_view file, const std::vector<std::string>& options,
                 std::span<const char* const> outputs, std::string_view preface) {
  attach(name_, GL_VERTEX_SHADER, file, options, preface);
  if (outputs.empty()) attach(name_, GL_FRAGMENT_SHADER, file, options, preface);
  glTransformFeedbackVaryings(name_, static_cast<GLsizei>(outputs.size()), outputs.data(),
                              GL_INTERLEAVED_ATTRIBS);
  glLinkProgram(name_);
  GLint linked = 0;
  std::array<char, 2048> log{};
  glGetProgramiv(name_, GL_LINK_STATUS, &linked);
  glGetProgramInfoLog(name_, log.size(), nullptr, log.data());
  if (linked == 0) refuse(file, log.data());
  find_slots();
}

void Program::find_slots() {
  use();
  GLint count = 0;
  glGetProgramiv(name_, GL_ACTIVE_UNIFORMS, &count);
  int units = 0;
  for (GLint n = 0; n < count; ++n) {
    std::array<char, 256> text{};
    Slot slot;
    glGetActiveUniform(name_, n, text.size(), nullptr, &slot.length, &slot.type, text.data());
    slot.location = glGetUniformLocation(name_, text.data());
    if (slot.type == GL_SAMPLER_2D || slot.type == GL_SAMPLER_2D_SHADOW || slot.type == GL_SAMPLER_BUFFER)
      glUniform1i(slot.location, slot.unit = units++);
    std::string name = text.data();
    if (name.ends_with("[0]")) name.resize(name.size() - 3);
    slots_.emplace(std::move(name), slot);
  }
}

const Program& Program::use() const {
  glUseProgram(name_);
  return *this;
}

void Program::set(std::string_view name, std::span<const float> values) const {
  const auto found = slots_.find(name);
  if (found == slots_.end() || values.empty()) return;
  const auto [location, length, type, unit] = found->second;
  const auto count = [&, most = length](int width) {
    return min(most, static_cast<int>(values.size()) / width);
  };
  switch (type) {
    case GL_FLOAT:
      return glUniform1fv(location, count(1), values.data());
    case GL_FLOAT_VEC2:
      return glUniform2fv(location, count(2), values.data());
    case GL_FLOAT_VEC3:
      return glUniform3fv(location, count(3), values.data());
    case GL_FLOAT_VEC4:
      return glUniform4fv(location, count(4), values.data());
    case GL_FLOAT_MAT4:
      return glUniformMatrix4fv(location, count(16), GL_TRUE, values.data());
    default:
      return glUniform1i(location, static_cast<GLint>(values.front()));
  }
}

void Program::set(std::string_view name, const Texture& texture) const {
  if (const auto found = slots_.find(name); found != slots_.end()) texture.bind(found->second.unit);
}

const Program& Programs::use(std::string_view file, const std::vector<std::string>& options,
                             std::span<const char* const> outputs) {
  const std::string key = fmt::format("{} {}", file, fmt::join(options, " "));
  return programs_.try_emplace(key, file, options, outputs).first->second.use();
}

}  // namespace bough::gl
