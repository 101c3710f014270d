#include "fluid/wind_volume.h"

#include <algorithm>

#include "core/launch.h"

namespace bough {

Vec3f WindVolume::at(const Vec3& place) const {
  const std::array<std::ptrdiff_t, 3> strides{1, grid.cells.nx,
                                              std::ptrdiff_t{grid.cells.nx} * grid.cells.ny};
  const Vec3 in_cells = grid.in_cells(place);
  const Vec3f* corner = velocity.data();
  std::array<std::ptrdiff_t, 3> next{};
  Vec3f part;
  for (int axis = 0; axis < 3; ++axis) {
    const double last = grid.cells[axis] - 1;
    const double inside = min(max(0.0, in_cells[axis] - 0.5), last);
    const auto cell = static_cast<int>(inside);
    corner += cell * strides[axis];
    next[axis] = cell < last ? strides[axis] : 0;
    part[axis] = static_cast<float>(inside - cell);
  }
  const auto blend = [](const Vec3f& a, const Vec3f& b, float t) { return a + t * (b - a); };
  const auto in_row = [&](const Vec3f* row) { return blend(row[0], row[next[0]], part.x); };
  const auto in_plane = [&](const Vec3f* plane) {
    return blend(in_row(plane), in_row(plane + next[1]), part.y);
  };
  return blend(in_plane(corner), in_plane(corner + next[2]), part.z);
}

float WindVolume::vorticity_at(const Vec3& place) const {
  Vec3 curl;
  for (int axis = 0; axis < 3; ++axis) {
    const double first = grid.origin[axis] + grid.cell_size / 2;
    const double last = first + grid.cell_size * (grid.cells[axis] - 1);
    Vec3 before = place;
    Vec3 after = place;
    before[axis] = clamp(place[axis] - grid.cell_size, first, last);
    after[axis] = clamp(place[axis] + grid.cell_size, first, last);
    if (after[axis] <= before[axis]) continue;
    const Vec3 slope = (at(after) - at(before)).as<double>() / (after[axis] - before[axis]);
    curl += cross(to_world(unit_step(axis).as<double>()), slope);
  }
  return static_cast<float>(norm(curl));
}

VolumeSampler::VolumeSampler(Backend backend, const Grid& solved, const Bounds& bounds,
                             const Yaw<double>& to_world, std::int64_t most_cells)
    : backend_(backend), to_world_(to_world) {
  const auto cubes = static_cast<int>(solved.size().z / solved.cell_size + 1e-6);
  const Grid grid{{solved.cells.nx, solved.cells.ny, max(cubes, 1)}, solved.cell_size, solved.origin};
  Index3 beyond_first;
  for (int axis = 0; axis < 3; ++axis) {
    const auto within = [&](double cell) {
      return static_cast<int>(clamp(cell, 0.0, grid.cells[axis] - 1.0));
    };
    const double low = grid.in_cells(bounds.low)[axis] - 0.5;
    const double high = grid.in_cells(bounds.high)[axis] - 0.5;
    const bool holds_none = std::ceil(low) > high;
    first_[axis] = within(holds_none ? std::round((low + high) / 2) : std::ceil(low));
    beyond_first[axis] = holds_none ? 0 : within(std::floor(high)) - first_[axis];
  }
  const auto cells = [&] {
    const Index3 steps = beyond_first / stride_;
    return Extent{steps.x + 1, steps.y + 1, steps.z + 1};
  };
  while (cells().count() > most_cells) ++stride_;
  const Vec3 corner = first_.as<double>() + (1 - stride_) / 2.0 * Vec3{1, 1, 1};
  sampled_ = {cells(), stride_ * grid.cell_size, grid.origin + grid.cell_size * corner};

  for (int k = 0; k < cells().nz; ++k) {
    const double height = grid.height_of(first_.z + stride_ * k + 0.5);
    const double level = clamp(solved.level_of(height) - 0.5, 0.0, solved.cells.nz - 1.0);
    const auto below = static_cast<int>(level + 1e-6);
    const float part = level - below > 1e-6 ? static_cast<float>(level - below) : 0;
    levels_.push_back({below, part > 0 ? below + 1 : below, 1 - part, part});
  }
  first_.z = 0;
}

Portion VolumeSampler::levels_in(const Portion& planes) const {
  const auto first =
      std::ranges::lower_bound(levels_, static_cast<int>(planes.first), {}, &BetweenLayers::above);
  const auto end =
      std::ranges::lower_bound(levels_, static_cast<int>(planes.end()), {}, &BetweenLayers::below);
  return {static_cast<std::size_t>(first - levels_.begin()), static_cast<std::size_t>(end - first)};
}

// What a slab's planes add to the levels that they touch.
template <class Faces>
std::vector<Vec3f> VolumeSampler::gather(const Faces& faces, const Portion& planes) {
  std::vector<BetweenLayers> levels;
  for (const BetweenLayers& level : levels_in(planes).of(std::span(levels_))) {
    const auto own = [&](int k) {
      return clamp(k - static_cast<int>(planes.first), 0, static_cast<int>(planes.count) - 1);
    };
    levels.push_back({own(level.below), own(level.above), planes.holds(level.below) ? level.of_below : 0,
                      planes.holds(level.above) ? level.of_above : 0});
  }
  if (levels.empty()) return {};
  const Extent cells{sampled_.cells.nx, sampled_.cells.ny, static_cast<int>(levels.size())};
  if (own_levels_.size() != levels.size()) {
    own_levels_ = Buffer<BetweenLayers>(backend_, levels.size());
    centres_ = Buffer<Vec3f>(backend_, cells.count());
  }
  own_levels_.upload(levels);
  parallel_for(backend_, cells,
               GatherCentres<Faces>{
                   faces, first_, stride_, own_levels_.data(), to_world_.as<float>(), {centres_, cells}});
  return centres_.to_host();
}

WindVolume VolumeSampler::of(const Flow& flow) {
  const Ranks& ranks = flow.ranks();
  WindVolume volume{sampled_, to_world_,
                    gather(SolvedFaces{flow.velocity().view()}, flow.slabs()[ranks.own()])};
  if (!ranks.is_first()) {
    ranks.send(0, std::as_bytes(std::span(volume.velocity)));
    return {sampled_, to_world_, {}};
  }
  volume.velocity.resize(sampled_.cells.count());
  const std::size_t in_level = std::size_t{1} * sampled_.cells.nx * sampled_.cells.ny;
  for (int rank = 1; rank < ranks.count(); ++rank) {
    const std::span<Vec3f> sums = levels_in(flow.slabs()[rank]).of(std::span(volume.velocity), in_level);
    std::vector<Vec3f> terms(sums.size());
    ranks.receive(rank, std::as_writable_bytes(std::span(terms)));
    std::ranges::transform(sums, terms, sums.begin(), std::plus{});
  }
  return volume;
}

WindVolume VolumeSampler::of(const InflowView& undisturbed) {
  return {sampled_, to_world_, gather(undisturbed, {0, static_cast<std::size_t>(levels_.back().above) + 1})};
}

}  // namespace bough
