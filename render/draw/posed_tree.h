#pragma once

#include "render/draw/posing.h"
#include "render/draw/staging.h"

namespace bough::render {

// One tree on the GPU. Its geometry is uploaded once. Each frame, a vertex shader poses it for either body
// into a buffer, from which every pass then draws.
class PosedTree {
 public:
  // As pose.glsl writes it.
  struct Vertex {
    Vec3f place;
    float scalar;
    Vec3f normal;
    float openness;
    Rgba look;

    static constexpr std::array outputs{"place", "facing", "look"};
    // As the array's first three attributes.
    static void read_into(const gl::VertexArray& array, const gl::Buffer& vertices);
  };

  explicit PosedTree(const TreeGeometry& geometry);

  // Null if no shader moves the model.
  void set_shader(const ShaderAssets* assets);
  void upload(const TreeFrame& frame);
  void pose(gl::Programs& programs, Body body, const Footing& stand, const ViewSection& view) const;

  const std::vector<Part>& parts() const { return parts_; }
  // With the program that is in use.
  void draw(Body body, const Part& part) const;
  // In the geometry's order.
  std::vector<Vertex> read(Body body) const;

 private:
  struct Posed {
    gl::Table segments;
    gl::Buffer vertices;
    gl::VertexArray array;
  };

  const Posed& posed(Body body) const { return posed_[static_cast<std::size_t>(body)]; }
  void give_shader_inputs(const gl::Program& program) const;

  std::size_t vertex_count_, leaf_count_;
  std::vector<float> leaf_shape_;
  std::vector<Part> parts_;
  gl::Buffer rest_, indices_;
  gl::VertexArray rest_array_, no_attributes_;
  gl::Table leaves_;
  FlutterNoise noise_;
  std::array<Posed, 2> posed_;

  std::string shader_;  // empty if there is none
  std::vector<std::pair<std::string, gl::Texture>> textures_;
  std::vector<Uniform> uniforms_, frame_uniforms_;
  gl::Table element_winds_;
};

}  // namespace bough::render
