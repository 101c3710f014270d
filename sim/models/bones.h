#pragma once

// A tree on a game's budget of bones. docs/runtime.md has the method.

#include "sim/dynamics/damping.h"
#include "sim/models/bodies.h"

namespace bough {

// What a point does besides riding on its bone: it bends as its twig would at once under that bone's load.
struct Flex {
  Mat3f per_bend;  // m for each unit of the bone's bend
  Vec3f arm;       // m, from where its twig may be said to turn

  // m in the bone's frame. It swings round the arm, so that a twig neither stretches nor folds over.
  Vec3f offset(const Vec3f& bend) const {
    const Vec3f linear = per_bend * bend;
    return (arm + linear) / std::sqrt(1 + dot(linear, linear) / (dot(arm, arm) + 1e-12F)) - arm;
  }
};

struct PlantBone {
  int parent = -1;
  int segment = 0;  // that it starts on
  Vec3 pivot, tip;  // m
  double radius = 0;
  Sym3 stiffness = Sym3::diagonal(1);  // N m/rad, for all the joints that it stands for
  Damping damping;
  Lump lump;              // of the segments that ride on it
  double importance = 0;  // of its joint for the motion; no more than its parent's

  // As in bough_runtime::Bone.
  double bend_wood = 0, bend_leaves = 0, bend_stirring = 0, bend_inertia = 0, bend_lag = 0;
  Flex flex;  // of its pivot, on its parent
  Mat3 steady;
};

// Of each bone and all beyond it.
std::vector<Lump> carried_lumps(std::span<const PlantBone> bones);

struct Bones {
  struct Segment {
    int bone = 0;
    Flex start, end;
  };

  std::vector<PlantBone> bones;   // in depth-first order, from a root at the origin that stays still
  std::vector<Segment> segments;  // of all the trees in turn
  Foliage foliage;
  double gravity = 0;    // m/s^2
  double frequency = 1;  // Hz, of the slowest tree's sway
};

// Each tree gets a bone at least, even beyond `most`.
Bones bones_for(std::span<const PlacedTree> trees, int most, double air_density);

}  // namespace bough
