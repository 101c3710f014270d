#pragma once

#include <vector>

#include "sim/dynamics/pose.h"
#include "sim/tree/tree.h"

namespace bough {

struct Pull {
  int segment = 0;
  Vec3 force;  // N, on its far end
};

struct StaticLoad {
  Vec3 wind;                   // m/s, uniform, with no shelter
  double air_density = 1.225;  // kg/m^3
  std::vector<Pull> pulls;
};

struct Equilibrium {
  Pose pose;
  Vec3 drag;         // N
  Vec3 base_moment;  // N m
};

// Where the tree's springs balance a steady load, found by stepping its dynamics under heavy damping.
// Throws Divergence if the tree cannot bear the load.
Equilibrium equilibrium(const Tree& tree, const StaticLoad& load);

}  // namespace bough
