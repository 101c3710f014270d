#include "sim/land/raster.h"

#include <algorithm>
#include <array>
#include <span>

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

// Between two neighbours along one axis.
struct Between {
  int low, high;
  double part, slope;

  Between(double offset, double spacing, int count) {
    const double free = offset / spacing - 0.5;
    const double place = clamp(free, 0.0, count - 1.0);
    low = max(min(static_cast<int>(place), count - 2), 0);
    high = min(low + 1, count - 1);
    part = place - low;
    slope = place == free ? 1 / spacing : 0;
  }
};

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

Bounds Raster::bounds() const {
  const auto [lowest, highest] = std::ranges::minmax(values);
  return {corner + Vec3{0, 0, lowest}, corner + Vec3{columns * width, rows * depth, highest}};
}

Level Raster::at(const Vec3& place) const {
  const Between x(place.x - corner.x, width, columns);
  const Between y(place.y - corner.y, depth, rows);
  const double south_west = values[index(x.low, y.low)];
  const double north_west = values[index(x.low, y.high)];
  const double south_rise = values[index(x.high, y.low)] - south_west;
  const double north_rise = values[index(x.high, y.high)] - north_west;
  const double south = south_west + x.part * south_rise;
  const double north = north_west + x.part * north_rise;
  return {corner.z + south + y.part * (north - south),
          {x.slope * (south_rise + y.part * (north_rise - south_rise)), y.slope * (north - south), 0}};
}

Raster Raster::cropped(const Bounds& box) const {
  const int west = Between(box.low.x - corner.x - width, width, columns).low;
  const int east = Between(box.high.x - corner.x + width, width, columns).high;
  const int south = Between(box.low.y - corner.y - depth, depth, rows).low;
  const int north = Between(box.high.y - corner.y + depth, depth, rows).high;
  Raster part{east - west + 1, north - south + 1, corner + Vec3{west * width, south * depth, 0}, width,
              depth};
  for (int row = south; row <= north; ++row) {
    const std::span<const float> line = std::span(values).subspan(index(west, row), part.columns);
    part.values.insert(part.values.end(), line.begin(), line.end());
  }
  return part;
}

bool Heightmap::is_surveyed(const Vec3& place) const {
  const double x = (place.x - heights.corner.x) / heights.width;
  const double y = (place.y - heights.corner.y) / heights.depth;
  if (x < 0 || y < 0 || x > heights.columns || y > heights.rows) return false;
  if (gaps.empty()) return true;
  for (const double column : {std::floor(x - 0.5), std::ceil(x - 0.5)}) {
    for (const double row : {std::floor(y - 0.5), std::ceil(y - 0.5)}) {
      if (gaps[heights.index(clamp(static_cast<int>(column), 0, heights.columns - 1),
                             clamp(static_cast<int>(row), 0, heights.rows - 1))])
        return false;
    }
  }
  return true;
}

}  // namespace bough
