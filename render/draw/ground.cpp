#include "render/draw/ground.h"

#include "render/draw/land_mesh.h"
#include "render/gl/target.h"

namespace bough::render {

void Ground::lay(const Shot& shot) {
  if (!shot.frame.site->land.terrain || (land_ && land_->detail == shot.detail)) return;
  const LandMesh mesh = land_mesh(*shot.frame.site, shot.staging, shot.detail);
  land_ = std::make_unique<Land>();
  land_->detail = shot.detail;
  land_->vertices.fill(std::span(mesh.vertices), gl::Use::once);
  land_->indices.fill(std::span(mesh.triangles), gl::Use::once);
  land_->array.read(0, land_->vertices, 3, sizeof(LandMesh::Vertex), offsetof(LandMesh::Vertex, place));
  land_->array.read(1, land_->vertices, 4, sizeof(LandMesh::Vertex), offsetof(LandMesh::Vertex, normal));
  land_->array.index_by(land_->indices);
  land_->count = 3 * mesh.triangles.size();
}

void Ground::draw_shadows(const Shot& shot) const {
  if (!land_) return;
  gl::set_state(gl::Depth::written, gl::Blend::opaque);
  shot.use("shadow");
  land_->array.draw_indexed(0, land_->count);
}

void Ground::draw(const Shot& shot) const {
  gl::set_state(gl::Depth::written, gl::Blend::opaque);
  const gl::Program& program = land_ ? shot.use("ground", {"TERRAIN"}) : shot.use("ground");
  program.set("scene_size", shot.staging.drawn().longest_side());
  program.set("plant_size", min(shot.staging.drawn().longest_side(), 4 * shot.staging.height()));
  land_ ? land_->array.draw_indexed(0, land_->count) : no_attributes_.draw_triangles(12);
}

}  // namespace bough::render
