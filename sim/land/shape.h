#pragma once

#include "core/mat3.h"
#include "sim/land/land_sections.h"
#include "sim/land/level.h"

namespace bough {

// One [[shape]] of a terrain.
class Shape {
 public:
  Shape(const ShapeSection& section, std::uint64_t seed);

  const ShapeSection& section() const { return section_; }
  // Otherwise it is a hill or a ridge.
  bool is_solid() const { return section_.kind != ShapeKind::hill && section_.kind != ShapeKind::ridge; }
  // m: all that it changes. A ridge counts as far as its size goes, and either starts from z = 0.
  const Bounds& bounds() const { return bounds_; }

  // m by which a hill or a ridge raises the ground.
  Level rise_at(const Vec3& place) const;
  // The level set of a terrain with this solid added or cut, from that without it.
  Level applied_to(const Level& terrain, const Vec3& place) const;

 private:
  Level distance_to(const Vec3& place) const;

  ShapeSection section_;
  std::uint64_t seed_;
  Mat3 axes_;  // its own, by rows
  Bounds bounds_;
};

}  // namespace bough
