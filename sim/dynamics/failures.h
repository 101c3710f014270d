#pragma once

// What a storm broke, and how the pieces fell. A simulation adds to it, and a recording keeps it.

#include <string_view>

#include "core/state.h"
#include "sim/dynamics/pose.h"
#include "sim/tree/stand.h"

namespace bough {

struct Failure {
  enum Kind : std::uint8_t { stem, branch, root };
  static constexpr std::array<std::string_view, 3> kind_names{"stem", "branch", "root"};

  double time = 0;    // s
  Vec3 position;      // m in the world, at rest
  double height = 0;  // m above the tree's base, at rest
  double mass = 0;    // kg of wood and leaves beyond it
  int stand = 0, copy = 0;
  int segment = 0;  // at whose start it is
  Kind kind = stem;
  bool is_by_twist = false;
};

// Of each kind before a time (s). A tree falls once, so only the first of its `stem` and `root` counts.
std::array<int, 3> count_by_kind(std::span<const Failure> failures, double before = Bounds::far);

// Where the piece that a failure set free is at some time.
struct Waypoint {
  double time = 0;  // s
  Vec3 position;    // m in the world, of its first segment's start
  Vec3 rotation;    // rad in the world's axes, of that segment from rest
  std::int64_t failure = 0;
};

Mat3 rotation_matrix(const Vec3& rotation);
Vec3 rotation_vector(const Mat3& rotation);

class FailureLog {
 public:
  // Both are in order of time.
  const std::vector<Failure>& failures() const { return failures_; }
  const std::vector<Waypoint>& waypoints() const { return waypoints_; }

  // Returns its number.
  int add(const Failure& failure);
  void add(const Waypoint& waypoint);

  struct Place {
    Vec3 position;
    Mat3 turn;
  };
  // As in Waypoint. Empty while the piece is still on its tree: roots give way some time before they let go.
  std::optional<Place> place_at(int failure, double time) const;
  // For each copy of a stand, or empty if it has none. `root_tilts` are in the world's axes, and may be
  // empty.
  std::vector<CopyDamage> damage_at(std::size_t index, const Stand& stand, double time,
                                    std::span<const Vec3f> root_tilts) const;

  void save_and_load(State& state);

 private:
  std::vector<Failure> failures_;
  std::vector<Waypoint> waypoints_;
  std::vector<std::vector<std::size_t>> tracks_;  // each failure's waypoints
};

}  // namespace bough
