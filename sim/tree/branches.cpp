#include "sim/tree/branches.h"

#include <algorithm>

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
    if (heaviest[parent] < 0 || carried[n] >= carried[heaviest[parent]]) heaviest[parent] = n;
  }
  return heaviest;
}

}  // namespace

Branching find_branches(const Skeleton& skeleton) {
  const std::vector<int> heir = heaviest_children(skeleton);
  Branching result;
  auto& [branches, branch_of_segment] = result;
  for (int n = 0; n < std::ssize(skeleton); ++n) {
    const int parent = skeleton[n].parent;
    const int inherited = parent < 0 ? -1 : branch_of_segment[parent];
    const int level = parent < 0 ? 0 : branches[inherited].level + 1;
    if (parent >= 0 && (heir[parent] == n || level == branch_levels)) {
      branch_of_segment.push_back(inherited);
      continue;
    }
    int last = n;
    while (heir[last] >= 0) last = heir[last];
    branch_of_segment.push_back(static_cast<int>(branches.size()));
    branches.push_back({inherited, level, skeleton[n].start, skeleton[last].end});
  }
  return result;
}

std::vector<int> spread_tips(const Skeleton& skeleton, int most) {
  const std::vector<int> heir = heaviest_children(skeleton);
  struct Candidate {
    int segment;
    double clearance;  // m^2 to the nearest tip already taken
  };
  std::vector<Candidate> candidates;
  for (int n = 0; n < std::ssize(skeleton); ++n) {
    if (heir[n] < 0) candidates.push_back({n, Bounds::far});
  }
  const auto height = [&](const Candidate& tip) { return skeleton[tip.segment].end.z; };
  auto next = std::ranges::max_element(candidates, {}, height);
  std::vector<int> tips;
  while (std::ssize(tips) < most && !candidates.empty()) {
    tips.push_back(next->segment);
    candidates.erase(next);
    for (Candidate& tip : candidates) {
      const Vec3 apart = skeleton[tip.segment].end - skeleton[tips.back()].end;
      tip.clearance = lesser(tip.clearance, dot(apart, apart));
    }
    next = std::ranges::max_element(candidates, {}, &Candidate::clearance);
  }
  // Where a twig arches over, the top of the tree is not a tip.
  const auto top =
      std::ranges::max_element(skeleton, {}, [](const Cylinder& cylinder) { return cylinder.end.z; });
  tips.push_back(static_cast<int>(top - skeleton.begin()));
  std::ranges::sort(tips);
  tips.erase(std::ranges::unique(tips).begin(), tips.end());
  return tips;
}

}  // namespace bough
