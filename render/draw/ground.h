#pragma once

#include "render/draw/instances.h"
#include "render/draw/shot.h"

namespace bough::render {

// Draws a scene's terrain, or else a plain.
class Ground {
 public:
  // Call this before the others whenever the stage has been set afresh.
  void forget() { land_.reset(); }
  void lay(const Shot& shot);
  void draw_shadows(const Shot& shot) const;
  void draw(const Shot& shot) const;

 private:
  struct Land {
    Detail detail{};
    gl::Buffer vertices, indices;
    gl::VertexArray array;
    std::size_t count = 0;  // of the indices
  };

  std::unique_ptr<Land> land_;
  gl::VertexArray no_attributes_;
};

// Draws a scene's grass, each blade bent by the shipped shader in the wind that blows over it.
class GrassRenderer {
 public:
  GrassRenderer();

  void draw(const Shot& shot);

 private:
  void place(const Shot& shot);

  InstancedMesh mesh_;
  FlutterNoise noise_;
};

}  // namespace bough::render
