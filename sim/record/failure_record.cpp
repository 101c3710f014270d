#include "sim/record/failure_record.h"

#include <fmt/format.h>

#include <utility>

namespace bough {

FailureRecorder::FailureRecorder(hdf5::File& file, const DamageSection& damage)
    : failures_(file, 256),
      waypoints_(file, 2048),
      time_(failures_.add<double>("failures/time", {}, "s")),
      tree_(failures_.add<int>("failures/tree", {}, "1")),
      copy_(failures_.add<int>("failures/copy", {}, "1")),
      segment_(failures_.add<int>("failures/segment", {}, "1")),
      kind_(failures_.add<int>("failures/kind", {}, "1")),
      twisted_(failures_.add<int>("failures/twisted", {}, "1")),
      position_(failures_.add<Vec3>("failures/position", {}, "m")),
      height_(failures_.add<double>("failures/height", {}, "m")),
      mass_(failures_.add<double>("failures/mass", {}, "kg")),
      fall_time_(waypoints_.add<double>("failures/fall/time", {}, "s")),
      fall_failure_(waypoints_.add<int>("failures/fall/failure", {}, "1")),
      fall_position_(waypoints_.add<Vec3>("failures/fall/position", {}, "m")),
      fall_rotation_(waypoints_.add<Vec3f>("failures/fall/rotation", {}, "rad")) {
  file.set_text("failures", "kinds", fmt::to_string(fmt::join(Failure::kind_names, " ")));
  file.set_flag("failures", "breaking", damage.breaking);
  file.set_flag("failures", "uprooting", damage.uprooting);
}

void FailureRecorder::capture(const FailureLog& log) {
  for (const Failure& failure : std::span(log.failures()).subspan(failures_.frames())) {
    time_.append_one(failure.time);
    tree_.append_one(failure.stand);
    copy_.append_one(failure.copy);
    segment_.append_one(failure.segment);
    kind_.append_one<int>(failure.kind);
    twisted_.append_one(failure.is_by_twist ? 1 : 0);
    position_.append_one(failure.position);
    height_.append_one(failure.height);
    mass_.append_one(failure.mass);
  }
  failures_.commit(log.failures().size());
  for (const Waypoint& waypoint : std::span(log.waypoints()).subspan(waypoints_.frames())) {
    fall_time_.append_one(waypoint.time);
    fall_failure_.append_one(static_cast<int>(waypoint.failure));
    fall_position_.append_one(waypoint.position);
    fall_rotation_.append_one(waypoint.rotation.as<float>());
  }
  waypoints_.commit(log.waypoints().size());
}

namespace {

void read_falls(const hdf5::File& file, FailureLog& log) {
  const auto times = file.read_all<double>("failures/fall/time");
  const auto failures = file.read<int>("failures/fall/failure", 0, times.size());
  const auto positions = file.read<Vec3>("failures/fall/position", 0, times.size());
  const auto rotations = file.read<Vec3>("failures/fall/rotation", 0, times.size());
  for (std::size_t n = 0; n < times.size(); ++n) {
    if (failures[n] < 0 || !std::isfinite(times[n] + norm(positions[n] + rotations[n])))
      file.refuse("failures/fall", fmt::format("has a row that cannot be, number {}", n));
    // A killed run may have written a fall, and not yet its failure.
    if (failures[n] < std::ssize(log.failures()))
      log.add(Waypoint{times[n], positions[n], rotations[n], failures[n]});
  }
}

}  // namespace

FailureLog read_failures(const hdf5::File& file, std::span<const StandGroup> stands, WithFalls with_falls) {
  FailureLog log;
  if (!file.has("failures")) return log;
  const auto times = file.read_all<double>("failures/time");
  const auto whole_numbers = [&](const char* path) { return file.read<int>(path, 0, times.size()); };
  const auto trees = whole_numbers("failures/tree");
  const auto copies = whole_numbers("failures/copy");
  const auto segments = whole_numbers("failures/segment");
  const auto kinds = whole_numbers("failures/kind");
  const auto twisted = whole_numbers("failures/twisted");
  const auto positions = file.read<Vec3>("failures/position", 0, times.size());
  const auto heights = file.read<double>("failures/height", 0, times.size());
  const auto masses = file.read<double>("failures/mass", 0, times.size());
  std::vector<std::size_t> sizes;
  for (const StandGroup& stand : stands) sizes.push_back(file.shape(stand.path() + "/rest/parent").front());
  const auto is_under = [](int value, std::size_t end) { return value >= 0 && std::cmp_less(value, end); };
  for (std::size_t n = 0; n < times.size(); ++n) {
    if (!is_under(trees[n], stands.size()) || !is_under(copies[n], stands[trees[n]].copies) ||
        !is_under(segments[n], sizes[trees[n]]) || !is_under(kinds[n], Failure::kind_names.size()))
      file.refuse("failures", fmt::format("has a failure that cannot be, number {}", n));
    log.add(Failure{times[n], positions[n], heights[n], masses[n], trees[n], copies[n], segments[n],
                    static_cast<Failure::Kind>(kinds[n]), twisted[n] != 0});
  }
  if (with_falls == WithFalls::yes) read_falls(file, log);
  return log;
}

}  // namespace bough
