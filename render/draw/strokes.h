#pragma once

#include "sim/tree/surface.h"

namespace bough::render {

// A line on the stage, as strokes.glsl reads it. One of no length is a dot.
struct Stroke {
  Vec3f from;
  float width = 1;  // points, of which a picture is 540 high
  Vec3f to;
  float is_round = 1;  // otherwise it ends square, so that a chain of faint ones does not overlap
  Rgba from_colour{}, to_colour{};
};

inline Rgba with_opacity(const Vec3f& colour, double opacity) {
  return {colour.x, colour.y, colour.z, static_cast<float>(opacity)};
}

inline Stroke solid_stroke(const Vec3& from, const Vec3& to, float width, const Vec3f& colour) {
  return {from.as<float>(), width, to.as<float>(), 1, with_opacity(colour, 1), with_opacity(colour, 1)};
}

inline Stroke fading_stroke(const Vec3& from, const Vec3& to, float width, const Vec3f& colour,
                            double from_opacity, double to_opacity) {
  return {from.as<float>(),
          width,
          to.as<float>(),
          0,
          with_opacity(colour, from_opacity),
          with_opacity(colour, to_opacity)};
}

}  // namespace bough::render
