#pragma once

#include <cmath>

namespace bough {

// Each keeps the sign.
inline double to_srgb(double linear) {
  const double size = std::abs(linear);
  return std::copysign(size <= 0.0031308 ? 12.92 * size : 1.055 * std::pow(size, 1 / 2.4) - 0.055, linear);
}

inline double from_srgb(double encoded) {
  const double size = std::abs(encoded);
  return std::copysign(size <= 0.04045 ? size / 12.92 : std::pow((size + 0.055) / 1.055, 2.4), encoded);
}

}  // namespace bough
