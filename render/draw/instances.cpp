#include "render/draw/instances.h"

#include "core/random.h"
#include "render/draw/posing.h"

namespace bough::render {

Instance instance_of(const Footing& footing, const Mat3& axes, std::size_t number) {
  const Mat3 columns = transpose(axes);
  const Mat3 turned = transpose(Mat3{footing.yaw(columns.x), footing.yaw(columns.y), footing.yaw(columns.z)});
  return {.onto_stage = rows_of(turned, footing.shift),
          .chance = static_cast<float>(Random(number).uniform()),
          .number = static_cast<float>(number)};
}

InstancedMesh::Level::Level(const TreeGeometry& geometry, std::vector<Paint> own_paints)
    : parts(geometry.parts), paints(std::move(own_paints)), triangles(geometry.triangles.size()) {
  vertices.fill(std::span(geometry.vertices), gl::Use::once);
  indices.fill(std::span(geometry.triangles), gl::Use::once);
  read_rest_vertices(array, vertices);
  array.index_by(indices);
}

InstancedMesh::Level& InstancedMesh::level(int index) {
  std::unique_ptr<Level>& own = levels_[index];
  if (!own) own = make_level_(index);
  return *own;
}

void InstancedMesh::clear() {
  for (auto& [index, own] : levels_) own->instances.clear();
}

void InstancedMesh::upload() {
  std::vector<Instance> all;
  for (const auto& [index, own] : levels_)
    all.insert(all.end(), own->instances.begin(), own->instances.end());
  instances_.fill(all, gl::Use::every_frame);
}

void InstancedMesh::draw(const std::function<const gl::Program*(const Part&, const Paint&)>& prepare) const {
  std::size_t first = 0;
  for (const auto& [index, own] : levels_) {
    for (std::size_t n = 0; n < own->parts.size() && !own->instances.empty(); ++n) {
      const gl::Program* program = prepare(own->parts[n], own->paints[n]);
      if (program == nullptr) continue;
      program->set("instances", instances_.texture());
      program->set("first_instance", static_cast<double>(first));
      own->array.draw_indexed(own->parts[n].first, own->parts[n].count, own->instances.size());
    }
    first += own->instances.size();
  }
}

}  // namespace bough::render
