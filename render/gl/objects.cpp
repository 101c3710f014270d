#include "render/gl/objects.h"

#include <epoxy/gl.h>
#include <fmt/core.h>

#include <algorithm>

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

namespace {

int limit(GLenum name) {
  GLint value = 0;
  glGetIntegerv(name, &value);
  return value;
}

void enable(GLenum capability, bool on) { on ? glEnable(capability) : glDisable(capability); }

void require_complete(int width, int height) {
  if (glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE) return;
  throw RunError(fmt::format("OpenGL has no room for a picture of {} x {}. Lower its size or view.quality",
                             width, height));
}

}  // namespace

Target::Target(int width, int height, int samples) : width_(width), height_(height) {
  bind();
  const auto attach = [&](GLuint buffer, GLenum format, GLenum attachment) {
    glBindRenderbuffer(GL_RENDERBUFFER, buffer);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples > 1 ? min(samples, limit(GL_MAX_SAMPLES)) : 0,
                                     format, width, height);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, buffer);
  };
  attach(colours_, GL_RGBA8, GL_COLOR_ATTACHMENT0);
  attach(depths_, GL_DEPTH_COMPONENT24, GL_DEPTH_ATTACHMENT);
  require_complete(width, height);
}

Target::Target(const Texture& depths, int side) : width_(side), height_(side) {
  bind();
  glFramebufferTexture2D(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_TEXTURE_2D, depths, 0);
  glDrawBuffer(GL_NONE);
  glReadBuffer(GL_NONE);
  require_complete(side, side);
}

int Target::largest_side() { return limit(GL_MAX_RENDERBUFFER_SIZE); }

void Target::bind() const {
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer_);
  glViewport(0, 0, width_, height_);
}

void Target::bind_and_clear() const {
  bind();
  glDepthMask(GL_TRUE);
  glClear(GL_DEPTH_BUFFER_BIT);
}

void Target::copy(unsigned framebuffer, const Rectangle& area) const {
  glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer_);
  glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer);
  glBlitFramebuffer(0, 0, width_, height_, area.x, area.y, area.x + area.width, area.y + area.height,
                    GL_COLOR_BUFFER_BIT, area.width == width_ ? GL_NEAREST : GL_LINEAR);
}

void Target::copy_to(const Target& other) const {
  copy(other.framebuffer_, {0, 0, other.width_, other.height_});
}

void Target::copy_to_window(int x, int y_from_bottom) const { copy(0, {x, y_from_bottom, width_, height_}); }

Image Target::read() const {
  Image image{width_, height_, std::vector<Pixel>(static_cast<std::size_t>(width_) * height_)};
  glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer_);
  glReadPixels(0, 0, width_, height_, GL_RGBA, GL_UNSIGNED_BYTE, image.pixels.data());
  // OpenGL starts at the bottom.
  for (int row = 0; row < height_ / 2; ++row)
    std::swap_ranges(&image.at(0, row), &image.at(0, row) + width_, &image.at(0, height_ - 1 - row));
  return image;
}

void bind_window_and_clear(int width, int height, const Rgba& colour) {
  glBindFramebuffer(GL_FRAMEBUFFER, 0);
  glViewport(0, 0, width, height);
  glClearColor(colour[0], colour[1], colour[2], colour[3]);
  glClear(GL_COLOR_BUFFER_BIT);
}

void set_state(Depth depth, Blend blend, Faces faces) {
  enable(GL_DEPTH_TEST, depth != Depth::ignored);
  glDepthFunc(GL_LEQUAL);
  glDepthMask(depth == Depth::written ? GL_TRUE : GL_FALSE);
  enable(GL_BLEND, blend == Blend::over);
  glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
  enable(GL_CULL_FACE, faces == Faces::front);
}

void clip_to(const std::optional<Rectangle>& area, int height) {
  enable(GL_SCISSOR_TEST, area.has_value());
  if (area) glScissor(area->x, height - area->y - area->height, area->width, area->height);
}

}  // namespace bough::gl
