#pragma once

#include <vector>

#include "sim/dynamics/pose.h"
#include "sim/dynamics/tree_dynamics.h"

namespace bough::test {

// 9 GPa, 800 kg/m^3, Poisson's ratio 0.3 and no damping.
inline constexpr Wood plain_wood{.shear_modulus = 9e9 / 2.6, .damping_ratio = 0};

// Upright, from the origin.
Skeleton rod(double length, double radius, int segments);

// Forks of any number, gaps, and lengths and radii over a wide range.
Skeleton random_skeleton(std::uint64_t seed, int segments);

Tree bare_tree(Skeleton skeleton, const Wood& wood = plain_wood, double gravity = 0);
Tree leafy_tree(std::string_view species, double leaf_area);

Pose pose_of(const TreeDynamics& dynamics);

}  // namespace bough::test
