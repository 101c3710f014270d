#pragma once

// A cylinder fitter makes twigs too thick, since their points scatter outward, and here and there a limb too
// thin. Such a crown is too heavy for its stem. docs/trees.md gives the method and its evidence.

#include <optional>

#include "sim/tree/skeleton.h"

namespace bough {

// m: a terrestrial scan gives the radius of thicker wood well, and of thinner wood ever worse.
inline constexpr double resolved_radius = 0.05;

struct RadiusCorrection {
  int thinned = 0, thickened = 0;              // cylinders, by over a tenth
  double volume_before = 0, volume_after = 0;  // m^3
  double tip_radius = 0;                       // m
  double exponent = 0;                         // of the length of wood carried
};

// Draws the radii of thin wood toward a pipe model that is fitted to the tree's own thick wood. What a
// cylinder loses still catches the wind, as twig_area. A tree with no mark of a fitter's errors is left
// alone.
std::optional<RadiusCorrection> correct_radii(Skeleton& scan);

}  // namespace bough
