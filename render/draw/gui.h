#pragma once

#include <memory>

#include "render/draw/shot.h"
#include "render/gl/program.h"

struct ImGuiContext;

namespace bough::render {

// A context of Dear ImGui, and its drawing. Debian ships ImGui's own back ends only as documentation, which
// slim systems leave out.
class Gui {
 public:
  explicit Gui(int font_pixels);

  int font_pixels() const { return font_pixels_; }
  // ImGui's functions then act on this one.
  void make_current() const;
  void begin(Size size, double seconds_passed = 1) const;
  // Into the target that is bound.
  void draw(gl::Programs& programs);

 private:
  int font_pixels_;
  std::unique_ptr<ImGuiContext, void (*)(ImGuiContext*)> context_;
  gl::Texture font_;
  gl::Buffer vertices_, indices_;
  gl::VertexArray array_;
};

// As ImGui packs it.
unsigned packed(const Vec3f& colour, float opacity = 1);

// The words in a picture: which tree is which, the time and the wind, and what the colours mean.
class Labels {
 public:
  // Into the target that is bound.
  void draw(const Shot& shot);

 private:
  std::unique_ptr<Gui> gui_;
};

}  // namespace bough::render
