#include "sim/dynamics/failures.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <set>
#include <utility>

namespace bough {

Mat3 rotation_matrix(const Vec3& rotation) {
  const auto turned = [&](const Vec3& point) { return rotated(point, normalized(rotation), norm(rotation)); };
  return transpose(Mat3{turned({1, 0, 0}), turned({0, 1, 0}), turned({0, 0, 1})});
}

Vec3 rotation_vector(const Mat3& rotation) {
  const auto& [x, y, z] = rotation;
  const Eigen::AngleAxisd turn(Eigen::Matrix3d{{x.x, x.y, x.z}, {y.x, y.y, y.z}, {z.x, z.y, z.z}});
  return turn.angle() * Vec3{turn.axis().x(), turn.axis().y(), turn.axis().z()};
}

std::array<int, 3> count_by_kind(std::span<const Failure> failures, double before) {
  std::array<int, 3> counts{};
  std::set<std::pair<int, int>> fallen;
  for (const Failure& own : failures) {
    if (own.time < before && (own.kind == Failure::branch || fallen.emplace(own.stand, own.copy).second))
      ++counts[own.kind];
  }
  return counts;
}

int FailureLog::add(const Failure& failure) {
  failures_.push_back(failure);
  tracks_.emplace_back();
  return static_cast<int>(failures_.size()) - 1;
}

void FailureLog::add(const Waypoint& waypoint) {
  tracks_[waypoint.failure].push_back(waypoints_.size());
  waypoints_.push_back(waypoint);
}

std::optional<FailureLog::Place> FailureLog::place_at(int failure, double time) const {
  const std::vector<std::size_t>& track = tracks_[failure];
  const auto next =
      std::ranges::lower_bound(track, time - 1e-9, {}, [&](std::size_t n) { return waypoints_[n].time; });
  if (next == track.begin()) return std::nullopt;
  const Waypoint& earlier = waypoints_[next[-1]];
  const Mat3 turn = rotation_matrix(earlier.rotation);
  if (next == track.end()) return Place{earlier.position, turn};
  const Waypoint& later = waypoints_[*next];
  const double share = (time - earlier.time) / (later.time - earlier.time);
  return Place{
      earlier.position + share * (later.position - earlier.position),
      rotation_matrix(share * rotation_vector(rotation_matrix(later.rotation) * transpose(turn))) * turn};
}

std::vector<CopyDamage> FailureLog::damage_at(std::size_t index, const Stand& stand, double time,
                                              std::span<const Vec3f> root_tilts) const {
  std::vector<CopyDamage> all(root_tilts.size());
  for (std::size_t n = 0; n < all.size(); ++n)
    all[n].root_tilt = root_tilts[n] * stand.copies[n].axes.as<float>();
  for (int n = 0; n < std::ssize(failures_) && failures_[n].time < time; ++n) {
    const Failure& failure = failures_[n];
    const std::optional<Place> place =
        std::cmp_equal(failure.stand, index) ? place_at(n, time) : std::nullopt;
    if (!place) continue;
    all.resize(stand.copies.size());
    const Placement& copy = stand.copies[failure.copy];
    const Vec3 start = (place->position - copy.base) * copy.axes / copy.scale;
    all[failure.copy].pieces.push_back(
        {stand.tree.linkage.link_of_segment[failure.segment],
         (transpose(copy.axes) * place->turn * copy.axes - Mat3::diagonal(1)).as<float>(),
         (start - stand.tree.skeleton[failure.segment].start).as<float>()});
  }
  return all;
}

void FailureLog::save_and_load(State& state) {
  state.list(failures_);
  state.list(waypoints_);
  if (!state.is_loading()) return;
  tracks_.assign(failures_.size(), {});
  for (std::size_t n = 0; n < waypoints_.size(); ++n) tracks_[waypoints_[n].failure].push_back(n);
}

}  // namespace bough
