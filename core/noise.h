#pragma once

#include <cmath>
#include <cstdint>

#include "core/random.h"

namespace bough {

// The noise repeats after this phase, so a phase can be wrapped and kept in a float for ever.
inline constexpr int noise_period = 1024;

// Gradient noise in [-1, 1], with two continuous derivatives and about one swing per unit of phase.
inline double smooth_noise(std::uint64_t seed, double phase) {
  const double cell = std::floor(phase);
  const auto slope = [&](std::int64_t knot) {
    return Random(derived_seed(seed, static_cast<std::uint64_t>(knot) % noise_period)).uniform(-2, 2);
  };
  const double t = phase - cell;
  const double blend = t * t * t * (10 + t * (6 * t - 15));
  const auto knot = static_cast<std::int64_t>(cell);
  return (1 - blend) * slope(knot) * t + blend * slope(knot + 1) * (t - 1);
}

}  // namespace bough
