#include "render/draw/posed_tree.h"

#include <fmt/core.h>

namespace bough::render {

void PosedTree::Vertex::read_into(const gl::VertexArray& array, const gl::Buffer& vertices) {
  for (int slot = 0; slot < std::ssize(outputs); ++slot)
    array.read(slot, vertices, 4, sizeof(Vertex), slot * sizeof(Rgba));
}

PosedTree::PosedTree(const TreeGeometry& geometry)
    : vertex_count_(geometry.vertices.size()), leaf_count_(geometry.leaves.size()), parts_(geometry.parts) {
  for (const Vec3f& corner : geometry.leaf_shape)
    leaf_shape_.insert(leaf_shape_.end(), {corner.x, corner.y, corner.z});
  rest_.fill(std::span(geometry.vertices), gl::Use::once);
  indices_.fill(std::span(geometry.triangles), gl::Use::once);
  leaves_.fill(geometry.leaves, gl::Use::once);
  read_rest_vertices(rest_array_, rest_);

  for (std::size_t body = 0; body < posed_.size(); ++body) {
    Posed& own = posed_[body];
    own.vertices.fill(nullptr, (vertex_count_ + geometry.leaf_vertices()) * sizeof(Vertex),
                      gl::Use::by_the_gpu);
    Vertex::read_into(own.array, own.vertices);
    own.array.read(3, posed_[1 - body].vertices, 3, sizeof(Vertex), 0);
    own.array.index_by(indices_);
  }
}

void PosedTree::set_shader(const ShaderAssets* assets) {
  textures_.clear();
  shader_ = assets == nullptr ? "" : assets->shader;
  if (assets == nullptr) return;
  uniforms_ = assets->uniforms;
  for (const FloatTexture& texture : assets->textures)
    textures_.emplace_back(texture.name, gl::Texture::of(texture));
}

void PosedTree::upload(const TreeFrame& frame) {
  posed_[0].segments.fill(frame.physics.segments, gl::Use::every_frame);
  posed_[1].segments.fill(frame.model.segments, gl::Use::every_frame);
  element_winds_.fill(frame.shader.element_winds, gl::Use::every_frame);
  frame_uniforms_ = frame.shader.uniforms;
}

void PosedTree::give_shader_inputs(const gl::Program& program) const {
  for (const auto& [name, texture] : textures_) program.set(name, texture);
  for (const auto& [name, values] : uniforms_) program.set(name, values);
  for (const auto& [name, values] : frame_uniforms_) program.set(name, values);
  program.set("element_winds", element_winds_.texture());
}

void PosedTree::pose(gl::Programs& programs, Body body, const Footing& stand, const ViewSection& view) const {
  const bool by_shader = body == Body::model && !shader_.empty();
  const auto prepare = [&](std::vector<std::string> options) -> const gl::Program& {
    options.push_back("BY_" + (by_shader ? shader_ : "skeleton"));
    const gl::Program& program = programs.use("pose", options, Vertex::outputs);
    // Both trees' leaves flutter alike, since no model has a flutter of its own.
    program.set("segments", posed(by_shader ? Body::physics : body).segments.texture());
    noise_.give_to(program);
    program.set("yaw", stand.yaw);
    program.set("shift", stand.shift);
    program.set("magnify", view.magnify);
    give_scalar_weights(program, view.colour);
    if (by_shader) give_shader_inputs(program);
    return program;
  };
  prepare({});
  const std::size_t mesh_bytes = vertex_count_ * sizeof(Vertex);
  rest_array_.feed_back(vertex_count_, 1, posed(body).vertices, 0, mesh_bytes);
  if (leaf_count_ == 0) return;

  const std::size_t corners = leaf_shape_.size() / 3;
  const gl::Program& program =
      prepare({fmt::format("LEAF_VERTICES {}", corners), fmt::format("LEAVES_IN_BATCH {}", leaves_in_batch)});
  program.set("leaves", leaves_.texture());
  program.set("leaf_shape", leaf_shape_);
  no_attributes_.feed_back(corners * leaves_in_batch, leaf_count_ / leaves_in_batch, posed(body).vertices,
                           mesh_bytes, corners * leaf_count_ * sizeof(Vertex));
}

void PosedTree::draw(Body body, const Part& part) const {
  posed(body).array.draw_indexed(part.first, part.count);
}

std::vector<PosedTree::Vertex> PosedTree::read(Body body) const {
  std::vector<Vertex> vertices(vertex_count_ + leaf_count_ * leaf_shape_.size() / 3);
  posed(body).vertices.read(std::as_writable_bytes(std::span(vertices)));
  return vertices;
}

}  // namespace bough::render
