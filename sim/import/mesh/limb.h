#pragma once

#include "sim/import/mesh/shell.h"
#include "sim/tree/skeleton.h"

namespace bough {

// The wood of one piece: a chain of cylinders along its centre line, which forks where the piece does.
struct Limb {
  struct Role {
    bool starts_branch = false;
    bool is_in_crown = false;  // so that its radius is a guess, and the surface about it is its leaf area
  };

  Skeleton cylinders;
  std::vector<Role> roles;  // for each cylinder
  std::vector<int> cylinder_of_point;
  double widest = 0;      // m, the greatest radius of the surface, crown and all
  double flat_share = 0;  // of its length, where its section has far more girth than a round one

  int crowns() const;
};

// Follows a piece from one end, in cylinders of at most about `longest` (m).
Limb trace_limb(const Shell& shell, const End& base, double longest);

}  // namespace bough
