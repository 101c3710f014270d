#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/vec3.h"
#include "sim/models/motion_model.h"

namespace bough {

// The tiling texture from which Pivot Painter's shader takes its gusts (alpha) and its jitter (RGB). It is
// ours, with the means, deviations and correlation length of the one that Unreal ships.
class WindNoise {
 public:
  static constexpr int side = 256;
  static constexpr float mean_gust = 0.505F;
  using Texel = std::array<std::uint8_t, 4>;

  struct Sample {
    Vec3f jitter;
    float gust;
  };

  static const WindNoise& texture();

  // Row by row, from the top.
  const std::vector<Texel>& texels() const { return texels_; }
  // Bilinear and wrapping, as a GPU reads it.
  Sample at(double u, double v) const;

 private:
  WindNoise();

  std::vector<Texel> texels_;
};

// One level of Unreal's Pivot Painter 2 foliage shader, in Unreal's axes and centimetres. The defaults are
// Unreal's.

// Unreal is left-handed, with z up. Each of these is its own inverse but for the unit.
inline Vec3f to_unreal_axes(const Vec3f& v) { return {v.x, -v.y, v.z}; }
inline constexpr float centimetres_per_metre = 100;

// The direction that the shader is told, for a wind in the world's axes.
inline Vec3f painter_wind(const Vec3f& toward) {
  return toward == Vec3f{} ? Vec3f{1, 0, 0} : normalized(to_unreal_axes(toward));
}

struct PainterLevel {
  float max_rotation = 0.009174F;  // turns
  float angle_offset = 0;
  float dampening_radius = 2;
  float random_influence = 0.25F;
  float shelter_bias = -1.25F;
  float shelter_modulation = -0.444F;
};

// As the two textures hold it.
struct PainterElement {
  Vec3f pivot, direction;
  float extent = 0;

  Vec3f tip() const { return pivot + extent * direction; }
};

struct PainterTurn {
  Vec3f axis;
  float turns = 0;
};

// `wind` is a unit vector. `gust` and `noise` are the noise texture's alpha and RGB.
inline PainterTurn painter_turn(const PainterLevel& level, const PainterElement& element, const Vec3f& wind,
                                float gust, const Vec3f& noise, float parent_term) {
  const float downwind = dot(wind, element.direction);
  const float trailing = max(downwind, 0.0F);
  const Vec3f droop{0, 0, -0.2F * square(square(trailing)) * trailing};
  const Vec3f jitter = level.random_influence * (noise - Vec3f{0.5F, 0.5F, 0.5F});
  const float shelter = (downwind + level.shelter_bias) * level.shelter_modulation;
  return {normalized(cross(element.direction, wind + droop) + jitter),
          (parent_term + level.max_rotation * (level.angle_offset + gust)) * shelter};
}

inline Vec3f painter_offset(const PainterLevel& level, const PainterElement& element, const PainterTurn& turn,
                            const Vec3f& point) {
  const Vec3f arm = point - element.pivot;
  const float reach = max(level.dampening_radius * element.extent, 1e-6F);
  const float ramp = clamp(dot(arm, element.direction) / reach, 0.0F, 1.0F);
  return rotation_offset(arm, turn.axis, static_cast<float>(2 * pi) * turn.turns * ramp);
}

// Unreal's shader, told the run's own gusts and the wind's direction at each frame.
extern const ModelKind pivot_painter_kind;
// Its companion: the shader as a game runs it, with gusts from the noise texture and a steady direction.
extern const ModelKind own_noise_kind;

// What to set in a material instance.
struct UnrealValue {
  std::string name;  // exactly as Unreal spells it, spaces at the end included
  double value = 0;
  bool is_switch = false;
};

std::vector<UnrealValue> unreal_values(const Parameters& parameters);

}  // namespace bough
