#include "sim/land/spacing.h"

#include <algorithm>
#include <bit>

#include "core/random.h"

namespace bough {

Neighbours::Neighbours(double radius, Measure measure, std::size_t most)
    : radius_(radius), measure_(measure), buckets_(std::bit_ceil(most + 16), -1) {}

// Cells are as wide as a sphere, which then touches two along each axis.
Vector3<std::int64_t> Neighbours::cell_of(const Vec3& place) const {
  const Vec3 cells = measured(place) / max(2 * radius_, 1e-6);
  return Vec3{std::floor(cells.x), std::floor(cells.y), std::floor(cells.z)}.as<std::int64_t>();
}

// Neighbours along x share a cache line.
std::size_t Neighbours::bucket_of(const Vector3<std::int64_t>& cell) const {
  const auto [x, y, z] = cell.as<std::uint64_t>();
  return (x + scrambled(y + 0x9e3779b97f4a7c15ULL * z)) & (buckets_.size() - 1);
}

void Neighbours::add(const Vec3& place) {
  int& first = buckets_[bucket_of(cell_of(place))];
  entries_.push_back({measured(place), first});
  first = static_cast<int>(entries_.size()) - 1;
}

bool Neighbours::has_any_near(const Vec3& place) const {
  const Vec3 reach = radius_ * Vec3{1, 1, 1};
  const auto low = cell_of(place - reach);
  const auto high = cell_of(place + reach);
  for (auto z = low.z; z <= high.z; ++z) {
    for (auto y = low.y; y <= high.y; ++y) {
      for (auto x = low.x; x <= high.x; ++x) {
        for (int n = buckets_[bucket_of({x, y, z})]; n >= 0; n = entries_[n].next) {
          const Vec3 apart = entries_[n].place - measured(place);
          if (dot(apart, apart) < square(radius_)) return true;
        }
      }
    }
  }
  return false;
}

// Each point draws one of a few rounds, and a round goes through its points in their order. That shows no
// grain, as a single sweep would, and reads memory far better than a shuffle.
void thin_to_spacing(ScatterPoints& points, double spacing, Neighbours::Measure measure, const Vec3& periods,
                     std::uint64_t seed) {
  if (spacing == 0) return;
  constexpr std::uint64_t round_count = 256;
  std::vector<std::vector<std::size_t>> rounds(round_count);
  for (std::size_t n = 0; n < points.size(); ++n)
    rounds[derived_seed(seed, points[n].cell) % round_count].push_back(n);
  std::vector<Vec3> repeats;
  for (const int i : {0, -1, 1}) {
    for (const int j : {0, -1, 1}) {
      if ((i == 0 || periods.x > 0) && (j == 0 || periods.y > 0))
        repeats.push_back({i * periods.x, j * periods.y, 0});
    }
  }
  Neighbours kept(spacing, measure, points.size());
  for (const std::vector<std::size_t>& round : rounds) {
    for (const std::size_t n : round) {
      if (std::ranges::any_of(
              repeats, [&](const Vec3& shift) { return kept.has_any_near(points[n].position + shift); })) {
        points[n].cell = -1;
      } else {
        kept.add(points[n].position);
      }
    }
  }
  std::erase_if(points, [](const ScatterPoint& point) { return point.cell < 0; });
}

}  // namespace bough
