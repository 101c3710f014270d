#pragma once

#include "sim/tree/tree.h"
#include "sim/validation/validation.h"

namespace bough {

std::vector<ValidationCase> tree_cases();
std::vector<ValidationCase> storm_cases();

// Against beam theory, in beams.cpp.
Findings uniform_cantilever(const Trial& trial);
Findings tapered_cantilever(const Trial& trial);
Findings elastica(const Trial& trial);
Findings y_trees(const Trial& trial);
Findings greenhill_buckling(const Trial& trial);
Findings flexible_rod(const Trial& trial);

// Simple trees whose behaviour beam theory knows.

// 9 GPa, 800 kg/m^3, Poisson's ratio 0.3 and no damping.
inline constexpr Wood plain_wood{.shear_modulus = 9e9 / 2.6, .damping_ratio = 0};

// Upright, from the origin. A segment has the radius of its middle.
Skeleton tapered_rod(double length, double base_radius, double tip_radius, int segments);
inline Skeleton rod(double length, double radius, int segments) {
  return tapered_rod(length, radius, radius, segments);
}

// A stem that forks into two unequal, crooked limbs, in pieces of at most `longest` (m). With a gap, one
// limb starts beside the stem and below its end, as limbs of scans do.
Skeleton y_tree(bool with_gap, double longest);

Tree bare_tree(Skeleton skeleton, const Wood& wood = plain_wood, double gravity = 0);

// N m^2, of plain wood.
inline double rigidity(double radius) { return plain_wood.youngs_modulus * pi / 4 * square(square(radius)); }

}  // namespace bough
