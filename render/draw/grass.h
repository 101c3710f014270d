#pragma once

#include "render/draw/instances.h"

namespace bough::render {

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
