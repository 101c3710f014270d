#pragma once

// The steps of a scatter that take one point at a time.

#include <span>

#include "sim/land/scatter_point.h"
#include "sim/land/terrain.h"

namespace bough {

// From a key that holds one value, two or none.
struct Interval {
  double low = 0, high = 0;

  static Interval of(std::span<const double> given, const Interval& usual) {
    return given.empty() ? usual : Interval{given.front(), given.back()};
  }
  bool holds(double value) const { return value >= low && value <= high; }
};

// Takes a point along the gradient to the surface. False if it ends too far from that.
bool raymarch(const ScatterSection& scatter, const Terrain& terrain, ScatterPoint& point);

bool has_wanted_slope(const ScatterSection& scatter, const ScatterPoint& point);

// Picks its tree, yaw, scale and lean.
void randomise(const ScatterSection& scatter, std::uint64_t seed, ScatterPoint& point);

}  // namespace bough
