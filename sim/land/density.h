#pragma once

#include <optional>

#include "sim/land/land_sections.h"
#include "sim/land/raster.h"

namespace bough {

// The chance that a scatter keeps a point.
class Density {
 public:
  // The scatter must outlive it. Throws an InputError if its image cannot be read.
  Density(const ScatterSection& scatter, const Bounds& bounds, std::uint64_t seed);

  double at(const Vec3& place) const;

 private:
  double paint_at(const std::vector<Vec3>& discs, const Vec3& place) const;

  const ScatterSection& scatter_;
  std::uint64_t seed_;
  std::optional<Raster> image_;
};

}  // namespace bough
