#include "render/gl/objects.h"

#include <epoxy/gl.h>
#include <fmt/core.h>

#include "core/error.h"

namespace bough::gl {
namespace {

const void* as_offset(std::size_t bytes) {
  return reinterpret_cast<const void*>(bytes);  // NOLINT(performance-no-int-to-ptr): OpenGL's convention
}

void set_sampling(GLint smaller, GLint larger, GLint wrap) {
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, smaller);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, larger);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, wrap);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, wrap);
}

void upload(GLint stored, int width, int height, GLenum format, GLenum type, const void* texels,
            std::size_t bytes) {
  GLint most = 0;
  glGetIntegerv(GL_MAX_TEXTURE_SIZE, &most);
  if (max(width, height) > most) {
    throw RunError(
        fmt::format("a texture of {} x {} is past this OpenGL's limit of {} a side", width, height, most));
  }
  glTexImage2D(GL_TEXTURE_2D, 0, stored, width, height, 0, format, type, texels);
  work_done().uploaded_bytes += static_cast<std::int64_t>(bytes);
}

Buffer small_buffer() {
  Buffer buffer;
  buffer.fill(nullptr, sizeof(Rgba), Use::once);
  return buffer;
}

}  // namespace

Name::Name(Kind kind) : kind_(kind) {
  switch (kind) {
    case Kind::buffer:
      glGenBuffers(1, &name_);
      break;
    case Kind::texture:
      glGenTextures(1, &name_);
      break;
    case Kind::vertex_array:
      glGenVertexArrays(1, &name_);
      break;
    case Kind::framebuffer:
      glGenFramebuffers(1, &name_);
      break;
    case Kind::renderbuffer:
      glGenRenderbuffers(1, &name_);
      break;
    case Kind::program:
      name_ = glCreateProgram();
      break;
  }
}

Name::~Name() {
  if (name_ == 0) return;
  switch (kind_) {
    case Kind::buffer:
      glDeleteBuffers(1, &name_);
      break;
    case Kind::texture:
      glDeleteTextures(1, &name_);
      break;
    case Kind::vertex_array:
      glDeleteVertexArrays(1, &name_);
      break;
    case Kind::framebuffer:
      glDeleteFramebuffers(1, &name_);
      break;
    case Kind::renderbuffer:
      glDeleteRenderbuffers(1, &name_);
      break;
    case Kind::program:
      glDeleteProgram(name_);
      break;
  }
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes what OpenGL holds
void Buffer::fill(const void* bytes, std::size_t size, Use use) {
  constexpr std::array<GLenum, 3> hints{GL_STATIC_DRAW, GL_STREAM_DRAW, GL_DYNAMIC_COPY};
  glBindBuffer(GL_COPY_WRITE_BUFFER, name_);
  glBufferData(GL_COPY_WRITE_BUFFER, static_cast<GLsizeiptr>(size), bytes,
               hints[static_cast<std::size_t>(use)]);
  if (bytes != nullptr) work_done().uploaded_bytes += static_cast<std::int64_t>(size);
}

void Buffer::read(std::span<std::byte> bytes) const {
  glBindBuffer(GL_COPY_READ_BUFFER, name_);
  glGetBufferSubData(GL_COPY_READ_BUFFER, 0, std::ssize(bytes), bytes.data());
}

// The last unit that OpenGL 3.3 promises, so that making a texture unbinds none that a program reads.
Texture::Texture(unsigned target) : target_(target) { bind(47); }

Texture Texture::of(const FloatTexture& texture) {
  Texture made(GL_TEXTURE_2D);
  upload(GL_RGBA32F, texture.width, texture.height, GL_RGBA, GL_FLOAT, texture.texels.data(),
         std::span(texture.texels).size_bytes());
  const GLint filter = texture.is_filtered ? GL_LINEAR : GL_NEAREST;
  set_sampling(filter, filter, GL_REPEAT);
  return made;
}

Texture Texture::of(const Image& image) {
  Texture made(GL_TEXTURE_2D);
  upload(GL_RGBA8, image.width, image.height, GL_RGBA, GL_UNSIGNED_BYTE, image.pixels.data(),
         std::span(image.pixels).size_bytes());
  glGenerateMipmap(GL_TEXTURE_2D);
  set_sampling(GL_LINEAR_MIPMAP_LINEAR, GL_LINEAR, GL_REPEAT);
  return made;
}

Texture Texture::of(std::span<const float> values, int width, int height) {
  Texture made(GL_TEXTURE_2D);
  upload(GL_R32F, width, height, GL_RED, GL_FLOAT, values.data(), values.size_bytes());
  set_sampling(GL_LINEAR, GL_LINEAR, GL_CLAMP_TO_EDGE);
  return made;
}

Texture Texture::for_shadows(int side) {
  Texture made(GL_TEXTURE_2D);
  upload(GL_DEPTH_COMPONENT24, side, side, GL_DEPTH_COMPONENT, GL_FLOAT, nullptr, 0);
  set_sampling(GL_LINEAR, GL_LINEAR, GL_CLAMP_TO_EDGE);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
  return made;
}

Texture Texture::over(const Buffer& buffer) {
  Texture made(GL_TEXTURE_BUFFER);
  glTexBuffer(GL_TEXTURE_BUFFER, GL_RGBA32F, buffer);
  return made;
}

void Texture::bind(int unit) const {
  glActiveTexture(GL_TEXTURE0 + unit);
  glBindTexture(target_, name_);
}

Table::Table() : buffer_(small_buffer()), texture_(Texture::over(buffer_)) {}

void VertexArray::read(int location, const Buffer& buffer, int count, std::size_t stride, std::size_t offset,
                       Type type) const {
  glBindVertexArray(name_);
  glBindBuffer(GL_ARRAY_BUFFER, buffer);
  glEnableVertexAttribArray(location);
  const auto step = static_cast<GLsizei>(stride);
  if (type == Type::ints) return glVertexAttribIPointer(location, count, GL_INT, step, as_offset(offset));
  glVertexAttribPointer(location, count, type == Type::bytes ? GL_UNSIGNED_BYTE : GL_FLOAT, GL_TRUE, step,
                        as_offset(offset));
}

void VertexArray::index_by(const Buffer& indices) const {
  glBindVertexArray(name_);
  glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, indices);
}

void VertexArray::draw_indexed(std::size_t first, std::size_t count, std::size_t instances) const {
  glBindVertexArray(name_);
  glDrawElementsInstanced(GL_TRIANGLES, static_cast<GLsizei>(count), GL_UNSIGNED_INT,
                          as_offset(first * sizeof(GLuint)), static_cast<GLsizei>(instances));
  ++work_done().draw_calls;
}

void VertexArray::draw_triangles(std::size_t vertices) const {
  glBindVertexArray(name_);
  glDrawArrays(GL_TRIANGLES, 0, static_cast<GLsizei>(vertices));
  ++work_done().draw_calls;
}

void VertexArray::feed_back(std::size_t vertices, std::size_t instances, const Buffer& output,
                            std::size_t offset, std::size_t bytes) const {
  glBindVertexArray(name_);
  glBindBufferRange(GL_TRANSFORM_FEEDBACK_BUFFER, 0, output, static_cast<GLintptr>(offset),
                    static_cast<GLsizeiptr>(bytes));
  glEnable(GL_RASTERIZER_DISCARD);
  glBeginTransformFeedback(GL_POINTS);
  glDrawArraysInstanced(GL_POINTS, 0, static_cast<GLsizei>(vertices), static_cast<GLsizei>(instances));
  glEndTransformFeedback();
  glDisable(GL_RASTERIZER_DISCARD);
  glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, 0);
  ++work_done().draw_calls;
}

Work& work_done() {
  thread_local Work work;
  return work;
}

}  // namespace bough::gl
