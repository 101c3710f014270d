#pragma once

#include <vector>

#include "core/random.h"
#include "sim/tree/growth.h"

namespace bough {

// A limb before it has grown: where it leaves the stem, and the places that its twigs will make for.
struct LimbPlan {
  double height = 0;          // m
  Vec3 heading;               // as it leaves the stem
  std::vector<Vec3> targets;  // m, from the limb's foot
};

// From the lowest limb up. The last one continues the stem.
std::vector<LimbPlan> plan_crown(const TreeForm& form, Random& random);

// Uniform in the unit ball.
Vec3 random_offset(Random& random);

}  // namespace bough
