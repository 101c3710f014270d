#include "sim/tree/branches.h"

namespace bough {
namespace {

// -1 at a tip.
std::vector<int> heaviest_children(const Skeleton& skeleton) {
  std::vector<double> carried(skeleton.size());
  std::vector<int> heaviest(skeleton.size(), -1);
  for (auto n = static_cast<int>(skeleton.size()); n-- > 1;) {
    const int parent = skeleton[n].parent;
    carried[n] += skeleton[n].volume();
    carried[parent] += carried[n];
    // Of twins, the first, however the tree was moved or rounded.
    if (heaviest[parent] < 0 || carried[n] >= (1 - 1e-6) * carried[heaviest[parent]]) heaviest[parent] = n;
  }
  return heaviest;
}

}  // namespace

Branching find_branches(const Skeleton& skeleton, int levels) {
  const std::vector<int> heir = heaviest_children(skeleton);
  Branching result;
  auto& [branches, branch_of_segment] = result;
  for (int n = 0; n < std::ssize(skeleton); ++n) {
    const int parent = skeleton[n].parent;
    const int inherited = parent < 0 ? -1 : branch_of_segment[parent];
    const int level = parent < 0 ? 0 : branches[inherited].level + 1;
    if (parent >= 0 && (heir[parent] == n || level == levels)) {
      branch_of_segment.push_back(inherited);
      continue;
    }
    int last = n;
    while (heir[last] >= 0) last = heir[last];
    branch_of_segment.push_back(static_cast<int>(branches.size()));
    branches.push_back({inherited, level, skeleton[n].start, skeleton[last].end, n, last});
  }
  return result;
}

}  // namespace bough
