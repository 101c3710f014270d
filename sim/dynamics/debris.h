#pragma once

// Wood that has left its tree. It keeps the shape that it had, and falls as one rigid body.

#include <functional>

#include "sim/dynamics/failures.h"
#include "sim/dynamics/stand_dynamics.h"

namespace bough {

// One of its segments as it leaves, in the world.
struct LooseSegment {
  Vec3 start, end;  // m
  double radius = 0, mass = 0;
  Sym3 inertia;  // kg m^2, about its centre
  SegmentMotion motion;
  DragFactors drag;
};

// What all debris falls through.
struct Surroundings {
  Vec3 gravity;                                     // m/s^2
  std::function<double(const Vec3&)> ground_under;  // m, its z
};

class Debris {
 public:
  Debris() = default;
  // It takes the segments' momentum. `turn` is the first one's from rest. A hinged one stays at its start.
  Debris(std::span<const LooseSegment> segments, const Mat3& turn, const LeafResponse& leaves,
         bool is_hinged);

  // As in Waypoint.
  FailureLog::Place place() const { return {centre_ + turn_ * start_, turn_}; }
  // A point is given in m from its start, in axes that turn with it.
  Vec3 position_of(const Vec3& point) const { return centre_ + turn_ * (start_ + point); }
  Vec3 velocity_of(const Vec3& point) const {
    return velocity_ + cross(angular_velocity(), turn_ * (start_ + point));
  }
  // 1/kg: no force there gives it more acceleration there than this.
  double mobility_of(const Vec3& point) const;
  bool is_asleep() const { return still_for_ >= 1; }

  // N in the world's axes, through the next step.
  void push(const Vec3& point, const Vec3& force);
  void step(double dt, const Surroundings& surroundings);

 private:
  static constexpr int most_feet = 12;

  Sym3 inverse_inertia() const { return Sym3::from(turn_ * inverse_inertia_.full() * transpose(turn_)); }
  Vec3 angular_velocity() const { return inverse_inertia() * momentum_; }
  void choose_feet(std::span<const LooseSegment> segments);
  void feel_air(double dt, double height);
  // Returns whether it touches.
  bool meet_ground(double dt, const Surroundings& surroundings);

  // These are from its centre of mass, in axes that turn with it.
  Sym3 inverse_inertia_;
  Vec3 start_;
  std::array<Vec3, most_feet> feet_;  // the points that meet the ground
  double reach_ = 0;                  // m, to the farthest of those

  double mass_ = 0;
  Vec3 centre_, velocity_, momentum_;  // the last is angular
  Mat3 turn_;
  Vec3 force_, torque_;

  Vec3 hinge_;
  Vec3 wind_;               // m/s, that it left the tree in
  double wind_height_ = 0;  // m above the ground, where that was
  double still_for_ = 0;    // s
  DragFactors drag_;
  LeafResponse leaves_;
  bool is_hinged_ = false;
};

}  // namespace bough
