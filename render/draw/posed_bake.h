#pragma once

#include "render/draw/staging.h"
#include "render/draw/tree_geometry.h"
#include "render/gl/program.h"

namespace bough::render {

// As a posing shader feeds it back.
struct PosedVertex {
  static constexpr std::array outputs{"place", "facing", "look"};

  Vec3f place;
  float scalar;
  Vec3f normal;
  float openness;
  Rgba look;
};

// A bake on the GPU, posed by the shader and the textures that its folder holds.
class PosedBake {
 public:
  // The trees only shade and colour it.
  PosedBake(const Asset& asset, Stands stands);

  void pose(const BakeFrame& frame, const Footing& footing, const ViewSection& view);

  const std::vector<Part>& parts() const { return parts_; }
  void draw(const Part& part) const { posed_array_.draw_indexed(part.first, part.count); }
  // In the order of the asset's.
  std::vector<PosedVertex> read() const;

 private:
  std::size_t vertex_count_ = 0;
  std::vector<Part> parts_;
  gl::Program program_;
  std::vector<std::pair<std::string, gl::Texture>> textures_;
  gl::Table joints_;
  gl::Buffer rest_, indices_, posed_;
  gl::VertexArray rest_array_, posed_array_;
};

}  // namespace bough::render
