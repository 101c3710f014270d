#pragma once

// The first step of a scatter: points from the cells of its bounds.

#include "sim/land/land_sections.h"
#include "sim/land/scatter_point.h"
#include "sim/land/terrain.h"

namespace bough {

class Lattice {
 public:
  // Along each axis, for a box that may be far too large.
  static Vec3 cells_in(const ScatterSection& scatter, const Bounds& bounds);

  // The scatter and the terrain must outlive it.
  Lattice(const ScatterSection& scatter, const Bounds& bounds, const Terrain& terrain, std::uint64_t seed);

  std::size_t chunks() const;
  // Adds to `samples` the number of times that it asked the terrain.
  ScatterPoints points_in(std::size_t chunk, std::int64_t& samples) const;

 private:
  ScatterPoint point_in(const Index3& cell) const;
  ScatterPoints lifted(const Index3& first, const Index3& count) const;
  ScatterPoints crossings(const Index3& first, const Index3& count) const;

  const ScatterSection& scatter_;
  const Terrain& terrain_;
  Bounds bounds_;
  std::uint64_t seed_;
  Index3 cells_, chunks_;
  int side_;  // of a chunk, in cells
};

}  // namespace bough
