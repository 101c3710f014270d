#pragma once

#include "core/portable.h"
#include "core/vec3.h"

namespace bough {

// Cubic cells in the tunnel's axes: the mean wind blows along +x, and the floor is at the origin's z.
// The grid is staggered: component c of cell (i, j, k) lives on the cell's low face along axis c.
struct Grid {
  Extent cells;
  double cell_size = 1;  // m
  Vec3 origin;           // m, the low corner

  Vec3 size() const { return cell_size * Index3{cells.nx, cells.ny, cells.nz}.as<double>(); }
  Bounds bounds() const { return {origin, origin + size()}; }
  // With z counted from the floor, as the undisturbed wind counts it.
  Grid on_floor() const { return {cells, cell_size, {origin.x, origin.y, 0}}; }
  // A position in cell widths from the low corner.
  Vec3 in_cells(const Vec3& position) const { return (position - origin) / cell_size; }
  Vec3 face_position(int component, const Index3& cell) const {
    Vec3 offset{0.5, 0.5, 0.5};
    offset[component] = 0;
    return origin + cell_size * (cell.as<double>() + offset);
  }
};

// A block of cells within a grid.
struct Region {
  Index3 first;
  Extent cells;
};

// The cells whose faces a point inside `bounds` (m) can reach.
inline Region region_around(const Grid& grid, const Bounds& bounds) {
  if (bounds.empty()) return {};
  Index3 first;
  Index3 count;
  for (int axis = 0; axis < 3; ++axis) {
    const auto cell = [&](const Vec3& position, int margin) {
      return static_cast<int>(clamp(grid.in_cells(position)[axis] + margin, 0.0, grid.cells[axis] - 1.0));
    };
    first[axis] = cell(bounds.low, -1);
    count[axis] = cell(bounds.high, 2) - first[axis] + 1;
  }
  return {first, {count.x, count.y, count.z}};
}

BOUGH_KERNEL constexpr Index3 unit_step(int axis) {
  return {axis == 0 ? 1 : 0, axis == 1 ? 1 : 0, axis == 2 ? 1 : 0};
}

}  // namespace bough
