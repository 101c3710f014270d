#include "render/draw/scenery.h"

#include "render/draw/marks.h"
#include "render/draw/scales.h"

namespace bough::render {
namespace {

// Such a slice would otherwise veil the far half of every tree.
bool is_backdrop(const ViewSection& view) { return view.slice_plane == SlicePlane::along; }

}  // namespace

void Scenery::draw_behind_trees(const Shot& shot) const {
  gl::set_state(gl::Depth::tested, gl::Blend::opaque);
  const gl::Program& sky = shot.use("sky");
  sky.set("forward", shot.camera.forward());
  sky.set("to_right_edge", shot.camera.to_right_edge());
  sky.set("to_top_edge", shot.camera.to_top_edge());
  no_attributes_.draw_triangles(3);

  if (is_backdrop(shot.view)) draw_slice(shot);
}

void Scenery::draw_over_trees(const Shot& shot, Size size, std::span<const Stroke> extra) {
  if (!is_backdrop(shot.view)) draw_slice(shot);
  std::vector<Stroke> strokes;
  if (shot.view.tracers && shot.frame.air) strokes = tracers_.streaks(shot.frame, shot.staging, shot.detail);
  draw_blocks(shot, strokes);
  draw(shot, size, strokes, gl::Depth::tested);

  strokes = marks(shot.frame, shot.view, shot.staging);
  strokes.insert(strokes.end(), extra.begin(), extra.end());
  draw(shot, size, strokes, gl::Depth::ignored);
}

void Scenery::draw_slice(const Shot& shot) const {
  const std::optional<Scale> scale = slice_scale(shot.frame, shot.view, shot.staging);
  if (!scale) return;
  Slice slice = slice_of(*shot.frame.air, shot.view, shot.staging);
  for (float& value : slice.values) value /= static_cast<float>(scale->top);
  const gl::Texture values = gl::Texture::of(slice.values, slice.width, slice.height);

  const gl::Program& program = shot.use("sheet", {"VALUES"});
  program.set("values", values);
  give_ramp(program, scale->ramp);
  program.set("colour", with_opacity(paper, is_backdrop(shot.view) ? 0.96 : 0.75));
  const float near_side = shot.view.slice_plane == SlicePlane::level ? 0.06F : 0;
  program.set("fades", std::array{0.05F, near_side, 0.05F, is_backdrop(shot.view) ? 0.2F : 0.06F});
  draw(program, slice.sheet);
}

void Scenery::draw_blocks(const Shot& shot, std::vector<Stroke>& edges) const {
  constexpr Vec3f green = srgb(0x2f5d24);
  for (const PorousBlock& block : shot.frame.site->outline.blocks) {
    const gl::Program& program = shot.use("sheet");
    program.set("colour", with_opacity(green, 0.3));
    const std::array sides{block.yaw({block.size.x, 0, 0}), block.yaw({0, block.size.y, 0}),
                           Vec3{0, 0, block.size.z}};
    const Vec3 corner = shot.staging.from_tunnel(block.base) - 0.5 * (sides[0] + sides[1]);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const Vec3& along = sides[(axis + 1) % 3];
      const Vec3& across = sides[(axis + 2) % 3];
      if (axis != 2) draw(program, {corner, along, across});
      draw(program, {corner + sides[axis], along, across});
      for (const Vec3& start : {corner, corner + along, corner + across, corner + along + across})
        edges.push_back(solid_stroke(start, start + sides[axis], 1.2F, green));
    }
  }
}

void Scenery::draw(const gl::Program& program, const Sheet& sheet) const {
  gl::set_state(gl::Depth::tested, gl::Blend::over);
  program.set("corner", sheet.corner);
  program.set("along", sheet.along);
  program.set("across", sheet.across);
  no_attributes_.draw_triangles(6);
}

void Scenery::draw(const Shot& shot, Size size, const std::vector<Stroke>& strokes, gl::Depth depth) {
  if (strokes.empty()) return;
  strokes_.fill(strokes, gl::Use::every_frame);
  gl::set_state(depth, gl::Blend::over);
  const gl::Program& program = shot.use("strokes");
  program.set("strokes", strokes_.texture());
  program.set("half_size",
              std::array{static_cast<float>(size.width) / 2, static_cast<float>(size.height) / 2});
  program.set("point", size.height / 540.0);
  no_attributes_.draw_triangles(6 * strokes.size());
}

}  // namespace bough::render
