#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/vec3.h"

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

}  // namespace bough
