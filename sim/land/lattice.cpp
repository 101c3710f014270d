#include "sim/land/lattice.h"

#include <utility>

#include "core/random.h"

namespace bough {

Vec3 Lattice::cells_in(const ScatterSection& scatter, const Bounds& bounds) {
  Vec3 cells;
  for (int axis = 0; axis < 3; ++axis)
    cells[axis] = max(std::ceil(bounds.size()[axis] / scatter.cell_size - 1e-9), 1.0);
  if (scatter.method == ScatterMethod::grid) cells.z = 1;
  return cells;
}

Lattice::Lattice(const ScatterSection& scatter, const Bounds& bounds, const Terrain& terrain,
                 std::uint64_t seed)
    : scatter_(scatter),
      terrain_(terrain),
      bounds_(bounds),
      seed_(seed),
      cells_(cells_in(scatter, bounds).as<int>()),
      side_(static_cast<int>(scatter.chunk_cells)) {
  constexpr double most_chunks = 1e6;
  for (;; side_ *= 2) {
    for (int axis = 0; axis < 3; ++axis) chunks_[axis] = (cells_[axis] - 1) / side_ + 1;
    if (static_cast<double>(chunks()) <= most_chunks) return;
  }
}

std::size_t Lattice::chunks() const { return static_cast<std::size_t>(chunks_.x) * chunks_.y * chunks_.z; }

ScatterPoints Lattice::points_in(std::size_t chunk, std::int64_t& samples) const {
  const auto n = static_cast<int>(chunk);
  const Index3 first = side_ * Index3{n % chunks_.x, n / chunks_.x % chunks_.y, n / chunks_.x / chunks_.y};
  Index3 count;
  for (int axis = 0; axis < 3; ++axis) count[axis] = min(side_, cells_[axis] - first[axis]);
  if (scatter_.method == ScatterMethod::grid) {
    samples += std::int64_t{count.x} * count.y;
    return lifted(first, count);
  }
  samples += std::int64_t{count.x + 1} * (count.y + 1) * (count.z + 1);
  return crossings(first, count);
}

ScatterPoint Lattice::point_in(const Index3& cell) const {
  ScatterPoint point{.cell = cell.x + cells_.x * (cell.y + std::int64_t{cells_.y} * cell.z)};
  Random random(derived_seed(seed_, point.cell));
  for (int axis = 0; axis < 3; ++axis) {
    point.position[axis] =
        bounds_.low[axis] +
        scatter_.cell_size * (cell[axis] + 0.5 + scatter_.jitter * (random.uniform() - 0.5));
  }
  return point;
}

ScatterPoints Lattice::lifted(const Index3& first, const Index3& count) const {
  ScatterPoints points;
  points.reserve(static_cast<std::size_t>(count.x) * count.y);
  for (int j = 0; j < count.y; ++j) {
    for (int i = 0; i < count.x; ++i) {
      Vec3& place = points.emplace_back(point_in(first + Index3{i, j, 0})).position;
      place.z = terrain_.surface_below({place.x, place.y, bounds_.high.z + scatter_.tolerance});
    }
  }
  return points;
}

ScatterPoints Lattice::crossings(const Index3& first, const Index3& count) const {
  // How many of a face's corners are in the land, for two layers of faces.
  const std::size_t row = count.x + 1;
  std::vector<std::uint8_t> nodes(row * (count.y + 1));
  std::vector<std::uint8_t> below(nodes.size());
  ScatterPoints points;
  for (int k = 0; k <= count.z; ++k) {
    for (int j = 0; j <= count.y; ++j) {
      for (int i = 0; i <= count.x; ++i) {
        const Vec3 node = bounds_.low + scatter_.cell_size * (first + Index3{i, j, k}).as<double>();
        nodes[i + row * j] = terrain_.level_at(node).value <= 0 ? 1 : 0;
      }
    }
    for (int j = 0; j < count.y; ++j) {
      for (int i = 0; i < count.x; ++i) {
        const std::size_t n = i + row * j;
        const int face = nodes[n] + nodes[n + 1] + nodes[n + row] + nodes[n + row + 1];
        const int corners = face + std::exchange(below[n], face);
        if (k == 0 || corners == 0 || corners == 8) continue;
        // A slanting surface crosses more cells than it has squares of area.
        const ScatterPoint point = point_in(first + Index3{i, j, k - 1});
        const auto [x, y, z] = terrain_.distance_at(point.position).gradient;
        if (Random(derived_seed(seed_ + 1, point.cell)).uniform() *
                (std::abs(x) + std::abs(y) + std::abs(z)) <
            1)
          points.push_back(point);
      }
    }
  }
  return points;
}

}  // namespace bough
