#pragma once

#include <vector>

#include "sim/tree/skeleton.h"

namespace bough {

// Game shaders move this many levels of branch.
inline constexpr int branch_levels = 4;
inline constexpr int every_level = std::numeric_limits<int>::max();

// A run of segments that a shader turns as one.
struct Branch {
  int parent = -1;          // an earlier branch
  int level = 0;            // 0 for the stem
  Vec3 pivot, tip;          // m
  int first = 0, last = 0;  // the segments at those two ends

  Vec3 middle() const { return 0.5 * (pivot + tip); }
};

struct Branching {
  std::vector<Branch> branches;
  std::vector<int> branch_of_segment;

  int level_of(int segment) const { return branches[branch_of_segment[segment]].level; }
};

// At each fork a branch goes on into the child that carries the most wood. Branches beyond the last level
// are folded into their ancestor there.
Branching find_branches(const Skeleton& skeleton, int levels = branch_levels);

}  // namespace bough
