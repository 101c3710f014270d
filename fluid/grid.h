#pragma once

#include <cmath>

#include "core/portable.h"
#include "core/vec3.h"

namespace bough {

// How tall the cells are: all alike from the floor to `even_height`, and then each taller than the last.
struct Layering {
  double aspect = 1;       // the lowest cells' height over their width
  double even_height = 0;  // m
  double growth = 1;       // from one layer to the next

  bool is_cubic() const { return aspect == 1 && growth == 1; }
};

// Cells that are square in plan, in the tunnel's axes: the mean wind blows along +x, and the floor is at the
// origin's z. The grid is staggered: component c of cell (i, j, k) lives on the cell's low face along axis c.
struct Grid {
  Extent cells;
  double cell_size = 1;  // m, across
  Vec3 origin;           // m, the low corner
  Layering layering{};
  // A slab lacks so many of the whole grid's layers. Its levels count from its own lowest, but its origin,
  // size and heights are the whole's.
  int layers_below = 0, layers_above = 0;

  Grid slab(int first, int count) const {
    return {{cells.nx, cells.ny, count}, cell_size, origin, layering, first, cells.nz - first - count};
  }
  // The layer of the whole grid that is nearest to `k`.
  int nearest_layer(int k) const { return clamp(k, -layers_below, cells.nz + layers_above - 1); }

  // m, of the even layers.
  double layer_height() const { return layering.aspect * cell_size; }

  // m above the floor, of a level that is counted in layers; and the reverse. Both are smooth.
  double height_of(double level) const {
    level += layers_below;
    const double above = level - layering.even_height / layer_height();
    const double rate = std::log(layering.growth);
    if (above <= 0 || rate <= 0) return level * layer_height();
    return layering.even_height + layer_height() * std::expm1(rate * above) / rate;
  }
  double level_of(double height) const {
    const double above = (height - layering.even_height) / layer_height();
    const double rate = std::log(layering.growth);
    if (above <= 0 || rate <= 0) return height / layer_height() - layers_below;
    return layering.even_height / layer_height() + std::log1p(rate * above) / rate - layers_below;
  }
  // Of a layer, over its width.
  double aspect_of(int k) const {
    return layering.is_cubic() ? 1 : (height_of(k + 1) - height_of(k)) / cell_size;
  }

  // A position in cells from the low corner, and the reverse.
  Vec3 in_cells(const Vec3& position) const {
    const Vec3 offset = position - origin;
    return {offset.x / cell_size, offset.y / cell_size, level_of(offset.z)};
  }
  Vec3 position_of(const Vec3& place) const {
    return origin + Vec3{cell_size * place.x, cell_size * place.y, height_of(place.z)};
  }
  Vec3 face_position(int component, const Index3& cell) const {
    Vec3 offset{0.5, 0.5, 0.5};
    offset[component] = 0;
    return position_of(cell.as<double>() + offset);
  }

  Vec3 size() const {
    return {cell_size * cells.nx, cell_size * cells.ny, height_of(cells.nz + layers_above)};
  }
  Bounds bounds() const { return {origin, origin + size()}; }
  // With z counted from the floor, as the undisturbed wind counts it.
  Grid on_floor() const {
    return {cells, cell_size, {origin.x, origin.y, 0}, layering, layers_below, layers_above};
  }
};

// Those from the floor to a z (m). A slab may have none.
inline Extent cells_up_to(const Grid& grid, double z) {
  const double planes = clamp(std::ceil(grid.level_of(z - grid.origin.z)), grid.layers_below > 0 ? 0.0 : 1.0,
                              1.0 * grid.cells.nz);
  return {grid.cells.nx, grid.cells.ny, static_cast<int>(planes)};
}

// A block of cells within a grid.
struct Region {
  Index3 first;
  Extent cells;

  Index3 end() const { return first + Index3{cells.nx, cells.ny, cells.nz}; }
};

// It may have no cells.
inline Region overlap(const Region& a, const Region& b) {
  Index3 first;
  Index3 count;
  for (int axis = 0; axis < 3; ++axis) {
    first[axis] = max(a.first[axis], b.first[axis]);
    count[axis] = max(min(a.end()[axis], b.end()[axis]) - first[axis], 0);
  }
  return {first, {count.x, count.y, count.z}};
}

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
