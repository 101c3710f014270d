#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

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

inline constexpr double most_raster_values = 1e8;

// Values at the middles of a plan's cells, row by row from the south-west.
struct Raster {
  int columns = 0, rows = 0;
  Vec3 corner;                  // m; its z is added to every value
  double width = 1, depth = 1;  // m, of a cell along x and y
  std::vector<float> values;

  std::size_t index(int column, int row) const { return static_cast<std::size_t>(row) * columns + column; }
  // Of its cells and its values.
  Bounds bounds() const;
  // Bilinear. Beyond the outermost middles, as at them.
  Level at(const Vec3& place) const;
  // The cells that a box touches in plan, and one more all round.
  Raster cropped(const Bounds& box) const;
};

struct GreyImage {
  Raster raster;  // from 0 for black to 1 for white; NaN where it is transparent
  bool has_16_bits = false;
  bool has_colour = false;
};

bool is_png(const std::filesystem::path& file);
// Throws an InputError.
GreyImage read_grey_png(const std::filesystem::path& file);

struct Heightmap {
  Raster heights;          // m, with every gap filled from its edges
  std::vector<bool> gaps;  // for each of those; empty if there is none

  // Whether a place is on the map, and its height owes nothing to a gap.
  bool is_surveyed(const Vec3& place) const;
};

}  // namespace bough
