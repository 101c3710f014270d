#pragma once

// A scan has radii that are far too thin here and there. The gentlest cure changes stiffness, and never mass.

#include "sim/tree/materials.h"
#include "sim/tree/skeleton.h"

namespace bough {

struct Tree;

inline constexpr double gale_speed = 25;  // m/s

// The tree as it will be simulated, but for its root spring.
struct Growing {
  Wood wood;
  Foliage foliage;
  double gravity = 0;          // m/s^2
  double longest_segment = 0;  // m
  double least_buckling_factor = 1;
};

struct Stiffened {
  int count = 0;  // of cylinders
  double largest_factor = 1;
};

// Raises the stiffness factor of each cylinder that the gale's drag would curl up.
Stiffened stiffen_against_gale(Skeleton& cylinders, const Growing& tree);

// Raises stiffness factors as little as it can, until the tree bears `least_buckling_factor` times its
// weight.
Stiffened stiffen_against_buckling(Skeleton& cylinders, const Growing& tree);

// A tree that was scanned has borne its weight and some gales, whatever radii its branches were given. This
// raises their section moduli to match, and changes no motion. The lower half of the bole is left as it is.
Stiffened strengthen_thin_branches(Tree& tree);

// A stem whose diameter was measured is no stronger for having been made stiffer.
void keep_stem_strength(const Skeleton& measured, Skeleton& stiffened);

}  // namespace bough
