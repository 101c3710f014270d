#pragma once

// What tree.glsl needs.

#include "render/draw/paints.h"
#include "render/draw/shot.h"

namespace bough::render {

// tree.glsl or shadow.glsl, given its paint. The options are those of posed.glsl.
const gl::Program& use_with(const Shot& shot, std::string_view shader, const Paint& paint,
                            std::vector<std::string> options = {});

struct Shading {
  enum class Colouring : std::uint8_t { natural, by_scalar, by_level, by_element, as_ghost };

  Colouring colouring = Colouring::natural;
  Ramp ramp{};
  double scale_top = 1;

  // It sets OpenGL's state too.
  void give_to(const gl::Program& program, const Part& part) const;
};

Shading shading_of(const Shot& shot, ColourBy colour);
inline constexpr Shading ghost_shading{Shading::Colouring::as_ghost, {model_colour}};

}  // namespace bough::render
