#pragma once

#include "sim/tree/tree.h"

namespace bough {

// A tree as its neighbours feel it: about ten capsules, whose axes follow its stem and its largest limbs.
struct CrownShape {
  struct Capsule {
    // Among the nodes. The first is -1 at the base, and the second is the capsule's own number.
    int from = -1, to = 0;
    double wood_radius = 0;  // m
    double reach = 0;        // m from the axis, of the branches that it bears; zero with none
    double compliance = 0;   // m/N, of those branches to a push from one side
  };

  std::vector<int> nodes;  // the segments at whose far ends the capsules meet
  std::vector<Capsule> capsules;

  bool has_branches() const;
};

CrownShape crown_shape(const Tree& tree);

}  // namespace bough
