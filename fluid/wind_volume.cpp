#include "fluid/wind_volume.h"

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
  centres_ = Buffer<Vec3f>(backend, cells().count());

  std::vector<BetweenLayers> levels;
  for (int k = 0; k < cells().nz; ++k) {
    const double height = grid.height_of(first_.z + stride_ * k + 0.5);
    const double level = clamp(solved.level_of(height) - 0.5, 0.0, solved.cells.nz - 1.0);
    const auto below = static_cast<int>(level + 1e-6);
    levels.push_back({below, level - below > 1e-6 ? static_cast<float>(level - below) : 0});
  }
  levels_ = {backend, levels};
  first_.z = 0;
}

template <class Faces>
WindVolume VolumeSampler::gather(const Faces& faces) {
  parallel_for(
      backend_, sampled_.cells,
      GatherCentres<Faces>{
          faces, first_, stride_, levels_.data(), to_world_.as<float>(), {centres_, sampled_.cells}});
  return {sampled_, to_world_, centres_.to_host()};
}

WindVolume VolumeSampler::of(const Flow& flow) { return gather(SolvedFaces{flow.velocity().view()}); }

WindVolume VolumeSampler::of(const InflowView& undisturbed) { return gather(undisturbed); }

}  // namespace bough
