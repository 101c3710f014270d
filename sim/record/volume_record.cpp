#include "sim/record/volume_record.h"

#include <algorithm>

#include "sim/step/orders.h"

namespace bough {
namespace {

// 200 MB a volume. An HDF5 chunk cannot pass 4 GB.
constexpr std::int64_t most_cells = 1 << 24;

constexpr const char* time_path = "wind/volume/time";
constexpr const char* velocity_path = "wind/volume/velocity";
constexpr const char* origin_path = "wind/volume/origin";
constexpr const char* steps_path = "wind/volume/steps";

hdf5::Shape row_shape(const Grid& grid) {
  const auto size = [&](int axis) { return static_cast<std::size_t>(grid.cells[axis]); };
  return {size(2), size(1), size(0)};
}

Vec3 half_cell(const Grid& grid) { return grid.cell_size / 2 * Vec3{1, 1, 1}; }

}  // namespace

AirSampler recorded_air(const Scene& scene, Backend backend) {
  Bounds bounds;
  for (const Vec3& point : scene.experiment.record.volume_bounds) bounds.include(point);
  if (bounds.empty()) bounds = outline_of(scene.experiment, scene.stands, scene.land).wake;
  return {scene.air, backend, bounds, scene.land.floor_in(scene.air.to_tunnel, bounds), most_cells};
}

VolumeRecorder::VolumeRecorder(hdf5::File& file, const Scene& scene, Backend backend)
    : rate_(scene.experiment.record.volume_rate),
      sampler_(recorded_air(scene, backend)),
      series_(file, 1),
      time_(series_.add<double>(time_path, {}, "s")),
      velocity_(series_.add<Vec3f>(velocity_path, row_shape(sampler_.grid()), "m/s",
                                   TimeSeries::Precision::rounded)) {
  const Grid& grid = sampler_.grid();
  const Yaw<double> to_world = scene.air.to_tunnel.inverse();
  const Vec3 first = to_world(grid.origin + half_cell(grid));
  file.write(origin_path, std::vector{first.x, first.y, first.z}, "m");
  std::vector<Vec3> steps(3);
  for (int axis = 0; axis < 3; ++axis) steps[axis] = grid.cell_size * to_world(unit_step(axis).as<double>());
  file.write(steps_path, steps, "m");
}

void VolumeRecorder::capture(double now, const Flow* flow) {
  const double time = now + 1e-9;
  if (time < due_) return;
  due_ = (std::floor(time * rate_) + 1) / rate_;
  time_.append_one(now);
  const Ranks ranks = flow != nullptr ? flow->ranks() : Ranks{};
  velocity_.append<Vec3f>(lead(ranks, Order::take_volume, [&] { return sampler_.at(now, flow); }).velocity);
  series_.commit(series_.frames() + 1);
}

VolumeReader::VolumeReader(const hdf5::File& file) : file_(file) {
  if (!file.has(time_path)) return;
  times_ = file.read_all<double>(time_path);
  if (!std::ranges::is_sorted(times_)) file.refuse(time_path, "must rise");
  const hdf5::Shape shape = file.shape(velocity_path);
  const auto is_a_side = [](std::size_t cells) { return cells >= 1 && cells <= 32768; };
  if (shape.size() != 5 || !std::all_of(shape.begin() + 1, shape.end(), is_a_side) ||
      shape[1] * shape[2] * shape[3] > most_cells)
    file.refuse(velocity_path, "must hold a block of vectors for each time");
  const Vec3 along = file.read<Vec3>(steps_path, 0, 1).front();
  const std::vector<double> first = file.read<double>(origin_path, 0, 3);
  if (!std::isnormal(norm(along))) file.refuse(steps_path, "must hold the size of a cell");

  Grid& grid = shape_.grid;
  grid = {{static_cast<int>(shape[3]), static_cast<int>(shape[2]), static_cast<int>(shape[1])}, norm(along)};
  shape_.to_world = Yaw<double>::by(std::atan2(along.y, along.x));
  grid.origin = shape_.to_world.inverse()({first[0], first[1], first[2]}) - half_cell(grid);
}

WindVolume VolumeReader::read(std::size_t index) const {
  return {shape_.grid, shape_.to_world, file_.read<Vec3f>(velocity_path, index, 1, row_shape(shape_.grid))};
}

}  // namespace bough
