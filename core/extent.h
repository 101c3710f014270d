#pragma once

#include <cstdint>

namespace bough {

// The indices that a kernel runs over: 0 <= i < nx, and so on. Neighbours in i share a vector or a warp.
struct Extent {
  int nx = 1, ny = 1, nz = 1;

  constexpr std::int64_t count() const { return std::int64_t{nx} * ny * nz; }
  constexpr int operator[](int axis) const { return axis == 0 ? nx : axis == 1 ? ny : nz; }
  bool operator==(const Extent&) const = default;
};

}  // namespace bough
