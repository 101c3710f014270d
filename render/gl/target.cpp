#include "render/gl/target.h"

#include <epoxy/gl.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"

namespace bough::gl {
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
