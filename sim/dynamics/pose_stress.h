#pragma once

#include "sim/tree/tree.h"

namespace bough {

// Pa, at the surface of each segment's start, weight included. It is the stress that would hold these joint
// angles for ever, so it leaves out the part that damping adds while the tree moves. `gravity` is the
// tree's own, or what a scattered copy of it feels.
std::vector<float> bending_stresses(const Tree& tree, std::span<const Vec3f> joint_angles,
                                    const Vec3& gravity);

}  // namespace bough
