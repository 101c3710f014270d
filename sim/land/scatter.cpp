#include "sim/land/scatter.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "core/random.h"

namespace bough {
namespace {

int pick_tree(const ScatterSection& scatter, double draw) {
  const std::vector<double>& weights = scatter.weights;
  if (weights.empty()) return static_cast<int>(draw * static_cast<double>(scatter.trees.size()));
  double left = draw * std::reduce(weights.begin(), weights.end());
  int picked = 0;
  for (int n = 0; n < std::ssize(weights) && left >= 0; ++n) {
    if (weights[n] > 0) picked = n;
    left -= weights[n];
  }
  return picked;
}

}  // namespace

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

Density::Density(const ScatterSection& scatter, const Bounds& bounds, std::uint64_t seed)
    : scatter_(scatter), seed_(seed) {
  if (scatter.density_image.empty()) return;
  Raster& image = image_.emplace(read_grey_png(scatter.density_image).raster);
  for (float& chance : image.values) chance = std::isnan(chance) ? 0 : chance;
  image.corner = {bounds.low.x, bounds.low.y, 0};
  image.width = bounds.size().x / image.columns;
  image.depth = bounds.size().y / image.rows;
}

double Density::paint_at(const std::vector<Vec3>& discs, const Vec3& place) const {
  double paint = 0;
  for (const auto& [x, y, radius] : discs) {
    const double square_distance = square(place.x - x) + square(place.y - y);
    if (square_distance >= square(radius)) continue;
    paint = max(paint, (1 - std::sqrt(square_distance) / radius) / max(scatter_.brush_softness, 1e-12));
  }
  return min(paint, 1.0);
}

double Density::at(const Vec3& place) const {
  double chance = scatter_.density * (1 - paint_at(scatter_.erasers, place));
  if (!scatter_.brushes.empty()) chance *= paint_at(scatter_.brushes, place);
  if (image_) chance *= image_->at(place).value;
  if (scatter_.density_noise == 0) return chance;
  constexpr double contrast = 3;  // makes most of the land either glade or thicket
  const double noise = fractal_noise(seed_, place, scatter_.density_noise_length).value;
  return chance * (1 - scatter_.density_noise * clamp(0.5 + contrast * noise, 0.0, 1.0));
}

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

bool raymarch(const ScatterSection& scatter, const Terrain& terrain, ScatterPoint& point) {
  Level surface = terrain.distance_at(point.position);
  for (int step = 0; step < scatter.max_steps && std::abs(surface.value) >= scatter.tolerance; ++step) {
    point.position -= surface.value * surface.gradient;
    surface = terrain.distance_at(point.position);
  }
  point.normal = surface.gradient.as<float>();
  return std::abs(surface.value) <= scatter.kill_distance.value_or(scatter.tolerance);
}

bool has_wanted_slope(const ScatterSection& scatter, const ScatterPoint& point) {
  if (scatter.slope_deg.empty()) return true;
  const double slope = std::atan2(std::hypot(point.normal.x, point.normal.y), point.normal.z) * 180 / pi;
  return Interval{scatter.slope_deg.size() == 1 ? 0 : scatter.slope_deg.front(), scatter.slope_deg.back()}
      .holds(min(slope, 180.0));
}

void randomise(const ScatterSection& scatter, std::uint64_t seed, ScatterPoint& point) {
  Random random(derived_seed(seed, point.cell));
  const auto within = [&](const Interval& span) {
    return static_cast<float>(random.uniform(span.low, span.high));
  };
  point.tree = pick_tree(scatter, random.uniform());
  point.yaw_deg = within(Interval::of(scatter.yaw_deg, {0, 360}));
  point.scale = within(Interval::of(scatter.scale, {1, 1}));
  if (!scatter.update_normal) point.normal = {0, 0, 1};
  if (scatter.lean_to_normal == 0 && scatter.lean_deg == 0) return;

  const auto [x, y, z] = point.normal.as<double>();
  const double tilt = scatter.lean_to_normal * std::atan2(std::hypot(x, y), z);
  const Vec3 up = Yaw<double>::by(std::atan2(y, x))({std::sin(tilt), 0, std::cos(tilt)});
  const Vec3 hinge = rotated(perpendicular(up), up, random.uniform(0, 2 * pi));
  point.up = rotated(up, hinge, radians(scatter.lean_deg) * std::sqrt(random.uniform())).as<float>();
}

}  // namespace bough
