#pragma once

#include <cstdint>

#include "core/vec3.h"

namespace bough {

// A field's value at a point, and its gradient there.
struct Level {
  double value = 0;
  Vec3 gradient;

  friend Level operator+(const Level& a, const Level& b) {
    return {a.value + b.value, a.gradient + b.gradient};
  }
  friend Level operator*(double s, const Level& a) { return {s * a.value, s * a.gradient}; }
};

// Four octaves of smooth noise, in [-1, 1]. The broadest bumps are `length` (m) from a top to a trough.
Level fractal_noise(std::uint64_t seed, const Vec3& place, double length);

}  // namespace bough
