#pragma once

#include <cstddef>

#include "render/draw/scales.h"
#include "render/draw/staging.h"
#include "render/gl/program.h"
#include "sim/config/experiment.h"

namespace bough::render {

// What view.quality comes to.
struct Detail {
  int fewest_sides, most_sides;  // of a limb
  int leaf_vertices;             // 3, 4 or 6
  int samples;                   // for each pixel that is drawn
  int supersampling;             // pixels drawn along the side of one that is kept
  int shadow_side;               // texels; with none, light is worked out at the vertices alone
  int tracers, tracer_steps;
  int land_cells;               // across the middle of a terrain
  double leaf_pixels;           // the largest that a stand's leaves are made, to save drawing more
  std::size_t stand_triangles;  // beyond which they are made larger still

  bool operator==(const Detail&) const = default;
};

constexpr Detail detail_of(Quality quality) {
  if (quality == Quality::low) return {3, 8, 3, 1, 1, 0, 250, 3, 64, 8, 150'000};
  if (quality == Quality::medium) return {3, 12, 4, 4, 1, 2048, 500, 6, 160, 5, 2'000'000};
  return {5, 24, 6, 4, 2, 4096, 500, 10, 256, 4, 8'000'000};
}

// What every pass of one picture needs.
struct Shot {
  static constexpr Vec3 to_sun{-0.6, -0.28, 0.7494};

  const Frame& frame;
  const ViewSection& view;
  const Staging& staging;
  const Camera& camera;
  Detail detail;
  gl::Programs& programs;
  const gl::Texture& grain;
  const gl::Texture* shadows;  // null if there are none
  Matrix4 sun_projection;

  // With all that daylight.glsl reads.
  const gl::Program& use(std::string_view shader, std::vector<std::string> options = {}) const;
};

void give_ramp(const gl::Program& program, const Ramp& ramp);

}  // namespace bough::render
