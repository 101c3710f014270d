#pragma once

#include <vector>

#include "sim/tree/skeleton.h"

namespace bough {

// Game shaders move this many levels of branch.
inline constexpr int branch_levels = 4;

// A run of segments that a shader turns as one.
struct Branch {
  int parent = -1;  // an earlier branch
  int level = 0;    // 0 for the stem
  Vec3 pivot, tip;  // m

  Vec3 middle() const { return 0.5 * (pivot + tip); }
};

struct Branching {
  std::vector<Branch> branches;
  std::vector<int> branch_of_segment;
};

// At each fork a branch goes on into the child that carries the most wood. Branches beyond the last level
// are folded into their ancestor there.
Branching find_branches(const Skeleton& skeleton);

// Up to `most` tips in rising order, spread evenly through the crown. The highest is always among them.
std::vector<int> spread_tips(const Skeleton& skeleton, int most);

}  // namespace bough
