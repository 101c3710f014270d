#pragma once

#include <cmath>
#include <cstdint>

namespace bough {

// SplitMix64's mixing function (Steele, Lea and Flood 2014).
constexpr std::uint64_t scrambled(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebULL;
  return bits ^ (bits >> 31U);
}

// A seed for an independent stream, so that one use of random numbers never shifts another's.
constexpr std::uint64_t derived_seed(std::uint64_t seed, std::uint64_t stream) {
  return scrambled(scrambled(seed + 0x9e3779b97f4a7c15ULL) + stream);
}

// Seeded numbers that are the same with every compiler, which <random>'s distributions are not.
class Random {
 public:
  explicit constexpr Random(std::uint64_t seed) : state_(scrambled(seed)) {}

  constexpr std::uint64_t bits() { return scrambled(state_ += 0x9e3779b97f4a7c15ULL); }
  // In [0, 1).
  constexpr double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }
  constexpr double uniform(double low, double high) { return low + (high - low) * uniform(); }
  // In [0, count).
  constexpr int below(int count) { return static_cast<int>(uniform() * count); }

 private:
  std::uint64_t state_;
};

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
