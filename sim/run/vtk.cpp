#include "sim/dynamics/pose.h"
#include "sim/dynamics/stand_dynamics.h"
#include "sim/dynamics/statics.h"
#include "sim/models/motion_model.h"
#include "sim/record/series.h"
#include "sim/record/volume_record.h"
#include "sim/run/export.h"
#include "sim/run/replay.h"
#include "sim/step/observer.h"

namespace bough {
namespace {

using Counts = std::vector<std::int64_t>;

std::vector<double> every(std::size_t stride, const std::vector<double>& times) {
  std::vector<double> taken;
  for (std::size_t n = 0; n < times.size(); n += stride) taken.push_back(times[n]);
  return taken;
}

Counts multiples(std::size_t count, std::size_t of) {
  Counts values(count);
  for (std::size_t n = 0; n < count; ++n) values[n] = static_cast<std::int64_t>(n * of);
  return values;
}

hdf5::File create_series_file(const std::filesystem::path& path, const char* type,
                              const std::vector<double>& times) {
  hdf5::File file = hdf5::File::create(path);
  file.set_list("VTKHDF", "Version", Counts{2, 0});
  file.set_ascii("VTKHDF", "Type", type);
  file.set_integer("VTKHDF/Steps", "NSteps", std::ssize(times));
  file.write("VTKHDF/Steps/Values", times, "s");
  return file;
}

// Every step shares one set of lines, and has its own points.
void write_topology(hdf5::File& file, std::size_t segments, std::size_t steps) {
  file.write("VTKHDF/NumberOfPoints", Counts{static_cast<std::int64_t>(2 * segments)}, "1");
  for (const std::string kind : {"Vertices", "Lines", "Polygons", "Strips"}) {
    const std::size_t cells = kind == "Lines" ? segments : 0;
    file.write("VTKHDF/" + kind + "/NumberOfCells", Counts{static_cast<std::int64_t>(cells)}, "1");
    file.write("VTKHDF/" + kind + "/NumberOfConnectivityIds", Counts{static_cast<std::int64_t>(2 * cells)},
               "1");
    file.write("VTKHDF/" + kind + "/Offsets", multiples(cells + 1, 2), "1");
    file.write("VTKHDF/" + kind + "/Connectivity", multiples(2 * cells, 1), "1");
  }
  file.write("VTKHDF/Steps/NumberOfParts", Counts(steps, 1), "1");
  file.write("VTKHDF/Steps/PartOffsets", Counts(steps), "1");
  file.write("VTKHDF/Steps/PointOffsets", multiples(steps, 2 * segments), "1");
  file.write("VTKHDF/Steps/CellOffsets", Counts(4 * steps), {steps, 4}, "1");
  file.write("VTKHDF/Steps/ConnectivityIdOffsets", Counts(4 * steps), {steps, 4}, "1");
}

// Trees that share a model. Without recorded joints, each bends as its top did.
class Group {
 public:
  Group(const Recording& recording, const FailureLog& log, const Stand& stand, std::size_t index)
      : Group(recording, log, stand, index, StandGroup::of(stand)) {}

  const Tree& tree() const { return stand_.tree; }
  const std::vector<Placement>& copies() const { return stand_.copies; }

  // Calls add(m in the world, m from rest, Pa, whether it has fallen) for both ends of each segment.
  template <class Add>
  void pose(std::size_t frame, double time, const Add& add) {
    const std::vector<CopyDamage> damage = damage_.at(frame, time);
    for (std::size_t copy = 0; copy < copies().size(); ++copy) {
      const Placement& own = copies()[copy];
      const std::vector<Vec3f> angles = angles_of(frame, copy, damage_to(damage, copy));
      const Pose& pose = kinematics_.pose(angles, damage_to(damage, copy));
      for (int n = 0; n < std::ssize(pose); ++n) {
        const Cylinder& segment = tree().skeleton[n];
        const bool has_fallen = kinematics_.has_fallen(tree().linkage.link_of_segment[n]);
        const float stress = has_fallen ? 0 : has_poses_ ? stress_.at(n, own, angles) : std::nanf("");
        for (const auto& [rest, moved] : {std::pair(segment.start, pose[n].start.as<double>()),
                                          std::pair(segment.end, pose[n].end.as<double>())})
          add(own.base + own.placed(rest + moved), own.placed(moved), stress, has_fallen);
      }
    }
  }

 private:
  Group(const Recording& recording, const FailureLog& log, const Stand& stand, std::size_t index,
        const StandGroup& group)
      : stand_(stand),
        has_poses_(recording.has_poses(group)),
        tracking_{read_tips(recording.file(), stand)},
        angles_(recording.file(), group.model(reference_model) + "/joint_angle",
                group.shape({stand.tree.linkage.links.size()}), recording.frames()),
        tips_(recording.file(), group.model(reference_model) + "/displacement",
              group.shape({tracking_.tips.size()}), recording.frames()),
        damage_(recording, log, stand, index),
        kinematics_(stand.tree.linkage),
        stress_(stand.tree) {}

  std::vector<Vec3f> angles_of(std::size_t frame, std::size_t copy, const CopyDamage& damage) {
    if (has_poses_) {
      const std::size_t links = tree().linkage.links.size();
      const std::span<const Vec3f> own = angles_.at(frame).subspan(copy * links, links);
      return {own.begin(), own.end()};
    }
    const std::size_t top = tracking_.top(tree());
    return angles_for_top(tree(), copies()[copy], tracking_.tips[top],
                          tips_.at(frame)[copy * tracking_.tips.size() + top], damage);
  }

  const Stand& stand_;
  bool has_poses_;
  Tracking tracking_;
  FrameReader<Vec3f> angles_, tips_;
  DamageReader damage_;
  Kinematics kinematics_;
  BendingStress stress_;
};

struct Piece {
  const Tree& tree;
  int segment;
  double width;  // its factor on radii
  int number;    // of its tree, among all
};

// One that never changes, with the same value at both ends of a segment.
template <class T, class Value>
void write_constant(hdf5::File& file, const std::vector<Group>& groups, std::size_t steps,
                    const std::string& name, const std::string& units, const Value& value) {
  std::vector<T> values;
  int number = 0;
  for (const Group& group : groups) {
    for (const Placement& copy : group.copies()) {
      for (int segment = 0; segment < std::ssize(group.tree().skeleton); ++segment)
        values.insert(values.end(), 2,
                      static_cast<T>(value(Piece{group.tree(), segment, copy.scale * copy.girth, number})));
      ++number;
    }
  }
  file.write("VTKHDF/PointData/" + name, values, units);
  file.write("VTKHDF/Steps/PointDataOffsets/" + name, Counts(steps), "1");
}

void write_constants(hdf5::File& file, const std::vector<Group>& groups, std::size_t steps) {
  write_constant<float>(file, groups, steps, "radius", "m",
                        [](const Piece& at) { return at.width * at.tree.skeleton[at.segment].radius; });
  write_constant<float>(file, groups, steps, "leaf_area", "m^2",
                        [](const Piece& at) { return square(at.width) * at.tree.leaf_area[at.segment]; });
  write_constant<int>(file, groups, steps, "level", "1",
                      [](const Piece& at) { return at.tree.branching.level_of(at.segment); });
  write_constant<int>(file, groups, steps, "tree", "1", [](const Piece& at) { return at.number; });
}

}  // namespace

bool is_in_vtk(const Recording& recording, const StandGroup& stand) {
  return recording.has_poses(stand) || recording.could_fail();
}

std::size_t write_vtk_trees(const std::filesystem::path& file, const Recording& recording, Stands stands,
                            std::size_t stride, const std::function<void(double)>& progress) {
  const std::vector<double> times =
      every(stride, recording.file().read<double>("time", 0, recording.frames()));
  const FailureLog log = recording.failures(WithFalls::yes);
  std::vector<Group> groups;
  for (std::size_t n = 0; n < stands.size(); ++n) {
    if (is_in_vtk(recording, StandGroup::of(stands[n]))) groups.emplace_back(recording, log, stands[n], n);
  }
  std::size_t segments = 0;
  for (const Group& group : groups) segments += group.copies().size() * group.tree().skeleton.size();
  const std::size_t points = 2 * segments;
  hdf5::File out = create_series_file(file, "PolyData", times);
  write_topology(out, segments, times.size());
  write_constants(out, groups, times.size());
  for (const std::string name : {"displacement", "stress"})
    out.write("VTKHDF/Steps/PointDataOffsets/" + name, multiples(times.size(), points), "1");
  if (recording.could_fail())
    out.write("VTKHDF/Steps/PointDataOffsets/fallen", multiples(times.size(), points), "1");

  // Steps lie end to end, so a row here is a point. Places are doubles, since they may be a map's.
  TimeSeries series(out, points);
  TimeSeries::Dataset& places = series.add<Vec3>("VTKHDF/Points", {}, "m");
  TimeSeries::Dataset& displacements = series.add<Vec3f>("VTKHDF/PointData/displacement", {}, "m");
  TimeSeries::Dataset& stresses = series.add<float>("VTKHDF/PointData/stress", {}, "Pa");
  TimeSeries::Dataset* fallen =
      recording.could_fail() ? &series.add<int>("VTKHDF/PointData/fallen", {}, "1") : nullptr;
  const auto add_point = [&](const Vec3& place, const Vec3& displacement, float stress, bool has_fallen) {
    places.append_one(place);
    displacements.append_one(displacement.as<float>());
    stresses.append_one(stress);
    if (fallen != nullptr) fallen->append_one(has_fallen ? 1 : 0);
  };
  for (std::size_t step = 0; step < times.size(); ++step) {
    for (Group& group : groups) group.pose(step * stride, times[step], add_point);
    series.commit((step + 1) * points);
    progress(static_cast<double>(step + 1) / static_cast<double>(times.size()));
  }
  return times.size();
}

std::size_t write_vtk_wind(const std::filesystem::path& file, const Recording& recording, std::size_t stride,
                           const std::function<void(double)>& progress) {
  const VolumeReader volumes(recording.file());
  const std::vector<double> times = every(stride, volumes.times());
  const auto [grid, to_world, first_velocity] = volumes.read(0);
  const Vec3 origin = to_world(grid.origin + grid.cell_size / 2 * Vec3{1, 1, 1});
  const Vec3 along = to_world(Vec3{1, 0, 0});
  const auto [nx, ny, nz] = grid.cells;

  hdf5::File out = create_series_file(file, "ImageData", times);
  out.set_list("VTKHDF", "WholeExtent", Counts{0, nx - 1, 0, ny - 1, 0, nz - 1});
  out.set_list("VTKHDF", "Origin", std::vector{origin.x, origin.y, origin.z});
  out.set_list("VTKHDF", "Spacing", std::vector(3, grid.cell_size));
  out.set_list("VTKHDF", "Direction",
               std::vector<double>{along.x, -along.y, 0, along.y, along.x, 0, 0, 0, 1});
  out.write("VTKHDF/Steps/PointDataOffsets/velocity", multiples(times.size(), 1), "1");
  TimeSeries series(out, 1);
  const hdf5::Shape shape{static_cast<std::size_t>(nz), static_cast<std::size_t>(ny),
                          static_cast<std::size_t>(nx)};
  TimeSeries::Dataset& velocity = series.add<Vec3f>("VTKHDF/PointData/velocity", shape, "m/s");
  for (std::size_t step = 0; step < times.size(); ++step) {
    velocity.append<Vec3f>(volumes.read(step * stride).velocity);
    series.commit(step + 1);
    progress(static_cast<double>(step + 1) / static_cast<double>(times.size()));
  }
  return times.size();
}

}  // namespace bough
