#include "render/draw/tree_shading.h"

#include "render/draw/scales.h"
#include "render/gl/target.h"

namespace bough::render {

const gl::Program& use_with(const Shot& shot, std::string_view shader, const Paint& paint,
                            std::vector<std::string> options) {
  if (paint.is_textured()) options.emplace_back("TEXTURED");
  const gl::Program& program = shot.use(shader, options);
  paint.give_to(program);
  return program;
}

void Shading::give_to(const gl::Program& program, const Part& part) const {
  const bool is_faint = colouring == Colouring::as_ghost;
  give_ramp(program, ramp);
  program.set("scale_top", scale_top);
  program.set("colouring", static_cast<int>(colouring));
  program.set("is_leaf", part.is_leaf ? 1 : 0);
  program.set("opacity", part.is_leaf ? 0.3 : 0.7);
  // A user's mesh may face either way.
  gl::set_state(is_faint ? gl::Depth::tested : gl::Depth::written,
                is_faint ? gl::Blend::over : gl::Blend::opaque,
                part.is_leaf || part.material >= 0 ? gl::Faces::both : gl::Faces::front);
}

Shading shading_of(const Shot& shot, ColourBy colour) {
  using enum Shading::Colouring;
  if (colour == ColourBy::level) return {by_level, level_colours};
  if (colour == ColourBy::element || colour == ColourBy::pivot) return {by_element};
  const std::optional<Scale> scale = tree_scale(shot.frame, shot.view, shot.staging);
  if (colour == ColourBy::natural || !scale) return {};
  return {by_scalar, scale->ramp, scale->top};
}

}  // namespace bough::render
