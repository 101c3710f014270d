#pragma once

#include "sim/dynamics/stand_dynamics.h"

namespace bough {

struct StaticLoad {
  Vec3 wind;                   // m/s
  double air_density = 1.225;  // kg/m^3
  std::vector<Pull> pulls;     // on the first copy
  // Each segment's factor on the wind, copy by copy; empty for a uniform wind.
  std::vector<double> exposure;
};

// How a balance is sought. Times are in radians of the first mode.
struct Settling {
  double step = 0.5, dashpot = 2;
  int steps_from_rest = 40;  // in which the load rises
  double tolerance = 1e-5;   // of the joints' angles, by which they may still be turning at a balance
  std::vector<int> joints;   // the links whose angles count, or none for all
};

// Finds where the springs of a tree's copies balance a steady load, by stepping them under heavy damping.
class SteadyLoading {
 public:
  SteadyLoading(const Tree& tree, StaticLoad load, Settling settling = {},
                std::span<const Placement> copies = std::array{Placement{}});

  // Goes from the last balance to that with each copy's wind times its scale, and the pulls times the square
  // of the first. A copy that cannot bear that is no longer sound.
  const StandDynamics& settle(std::span<const double> scales);
  // The same for one copy, which throws Divergence instead.
  const StandDynamics& settle(double scale);
  // For the next balance.
  void set_exposure(std::size_t copy, std::span<const double> exposure);
  const StandDynamics& dynamics() const { return dynamics_; }
  // rad, of a copy's links at that balance.
  std::span<const Vec3f> joint_angles(std::size_t copy) const {
    return std::span(angles_).subspan(copy * earlier_angles_.size(), earlier_angles_.size());
  }

 private:
  void ramp_to(std::span<const double> scales);
  // Whether no joint has turned since the last call.
  bool at_rest();

  StaticLoad load_;
  Settling settling_;
  StandDynamics dynamics_;
  std::vector<double> scales_;
  std::vector<Vec3f> winds_;                    // of each copy's segments
  std::vector<Vec3f> angles_, earlier_angles_;  // of all the copies, and of one
};

struct Equilibrium {
  Pose pose;         // in the model's axes and lengths
  Vec3 drag;         // N
  Vec3 base_moment;  // N m
};

Equilibrium equilibrium(const Tree& tree, const StaticLoad& load, const Placement& copy = {});

// Pa, at the surface of each segment's start, weight included. It is the stress that would hold a pose for
// ever, so it leaves out the part that damping adds while the tree moves.
class BendingStress {
 public:
  explicit BendingStress(const Tree& tree);
  // With a `twist_weight`, the twisting moment times that is taken for a bending one if it is the greater.
  float at(int segment, const Placement& copy, std::span<const Vec3f> joint_angles,
           float twist_weight = 0) const;

 private:
  struct Joint {
    int link;
    LinkConstants constants;
    float per_moment;  // 1/m^3
  };
  Vec3 gravity_;
  std::vector<Joint> joints_;
};

// The pull that would move a segment's far end by `reach` (m) along its own line, were the tree linear. It is
// held to what bends the wood by about a radian, however far the hand goes. A spring to the hand would have
// to be as soft as the lightest twig to be stable.
Pull pull_to_move(const Tree& tree, const Placement& copy, int segment, const Vec3& reach);

}  // namespace bough
