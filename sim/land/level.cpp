#include "sim/land/level.h"

#include <array>

#include "core/random.h"

namespace bough {
namespace {

// Random values on the integer lattice, joined by quintics.
Level value_noise(std::uint64_t seed, const Vec3& place) {
  const Vec3 corner{std::floor(place.x), std::floor(place.y), std::floor(place.z)};
  const Vector3<std::uint64_t> cell = corner.as<std::int64_t>().as<std::uint64_t>();
  std::array<Level, 8> levels;
  for (std::uint64_t n = 0; n < levels.size(); ++n) {
    const std::uint64_t bits =
        scrambled(seed + (cell.x + n % 2) * 0x9e3779b97f4a7c15ULL +
                  (cell.y + n / 2 % 2) * 0xc2b2ae3d27d4eb4fULL + (cell.z + n / 4) * 0x165667b19e3779f9ULL);
    levels[n].value = static_cast<double>(static_cast<std::int64_t>(bits)) * 0x1p-63;
  }
  for (int axis = 0; axis < 3; ++axis) {
    const double t = place[axis] - corner[axis];
    const double blend = t * t * t * (10 + t * (6 * t - 15));
    for (std::size_t n = 0; n < levels.size() >> (axis + 1); ++n) {
      const double rise = levels[2 * n + 1].value - levels[2 * n].value;
      levels[n] = (1 - blend) * levels[2 * n] + blend * levels[2 * n + 1];
      levels[n].gradient[axis] = 30 * square(t * (1 - t)) * rise;
    }
  }
  return levels[0];
}

}  // namespace

Level fractal_noise(std::uint64_t seed, const Vec3& place, double length) {
  // Each octave is turned from the last, which hides the lattice.
  constexpr std::array<Yaw<double>, 4> turns{{{0.96, 0.28}, {0.6, 0.8}, {-0.28, 0.96}, {-0.8, 0.6}}};
  Level sum;
  double weight = 8.0 / 15;
  for (const Yaw<double>& turn : turns) {
    seed = scrambled(seed + 1);
    const auto [value, gradient] = value_noise(seed, turn(place / length));
    sum = sum + weight * Level{value, turn.inverse()(gradient) / length};
    weight /= 2;
    length /= 2;
  }
  return sum;
}

}  // namespace bough
