#pragma once

#include "core/random.h"
#include "render/draw/shot.h"
#include "render/draw/staging.h"
#include "render/gl/objects.h"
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

// The trails, pivots, XVectors and axes that a view asks for, in the order in which to draw them.
std::vector<Stroke> marks(const Frame& frame, const ViewSection& view, const Staging& staging);

// A parallelogram on the stage, in m.
struct Sheet {
  Vec3 corner, along, across;
};

struct Slice {
  Sheet sheet;
  int width = 0, height = 0;
  std::vector<float> values;  // m/s or 1/s, row by row, at the middles of equal cells
};

// The part of view.slice_offset that lies within the air, in m.
std::pair<double, double> slice_offsets(const WindVolume& air, SlicePlane plane, const Staging& staging);

// At the nearest of those offsets.
Slice slice_of(const WindVolume& air, const ViewSection& view, const Staging& staging);

// Specks that drift with the wind through the middle of the trees. Each trails the streamline that leads to
// it, for a fixed time, so that a streak is as long as the air is fast.
class Tracers {
 public:
  // The frame must have its air.
  std::vector<Stroke> streaks(const Frame& frame, const Staging& staging, const Detail& detail);

 private:
  struct Speck {
    Vec3 place;  // m on the stage
    double age;  // over its life
  };

  Speck new_speck(const Bounds& box, double age);

  Random random_{1};
  std::vector<Speck> specks_;
  double time_ = 0;  // s
};

// Draws all but the plants and the ground, into the target that is bound.
class Scenery {
 public:
  void draw_behind_trees(const Shot& shot) const;
  // `size` is the target's. `extra` is drawn last.
  void draw_over_trees(const Shot& shot, Size size, std::span<const Stroke> extra);

 private:
  void draw_slice(const Shot& shot) const;
  void draw_blocks(const Shot& shot, std::vector<Stroke>& edges) const;
  void draw(const gl::Program& program, const Sheet& sheet) const;
  void draw(const Shot& shot, Size size, const std::vector<Stroke>& strokes, gl::Depth depth);

  gl::VertexArray no_attributes_;
  gl::Table strokes_;
  Tracers tracers_;
};

}  // namespace bough::render
