#include "sim/tree/spread.h"

#include <algorithm>

namespace bough {
namespace {

struct Candidate {
  int segment;
  Vec3 place;
  double clearance = Bounds::far;  // m^2 to the nearest one taken; negative once it is taken itself
};

// Takes the candidates at the indices `wanted`, and then always the one farthest from those taken.
std::vector<int> farthest_apart(std::vector<Candidate> candidates, const std::vector<std::size_t>& wanted,
                                int most) {
  std::vector<int> taken;
  const auto take = [&](Candidate& next) {
    if (next.clearance < 0 || std::ssize(taken) >= most) return false;
    taken.push_back(next.segment);
    next.clearance = -1;
    for (Candidate& other : candidates) {
      const Vec3 apart = other.place - next.place;
      other.clearance = min(other.clearance, dot(apart, apart));
    }
    return true;
  };
  for (const std::size_t index : wanted) take(candidates[index]);
  while (take(*std::ranges::max_element(candidates, {}, &Candidate::clearance))) {
  }
  return taken;
}

std::vector<int> in_order(std::vector<int> segments) {
  std::ranges::sort(segments);
  segments.erase(std::ranges::unique(segments).begin(), segments.end());
  return segments;
}

}  // namespace

std::vector<int> spread_tips(const Tree& tree, int most) {
  const Skeleton& skeleton = tree.skeleton;
  std::vector<Candidate> tips;
  for (const Branch& branch : find_branches(skeleton, every_level).branches)
    tips.push_back({branch.last, branch.tip});
  const auto highest = std::ranges::max_element(tips, {}, [](const Candidate& tip) { return tip.place.z; });
  std::vector<std::size_t> wanted{static_cast<std::size_t>(highest - tips.begin())};
  for (int level = 0; level < branch_levels; ++level) {
    const auto found = std::ranges::find(
        tips, level, [&](const Candidate& tip) { return tree.branching.level_of(tip.segment); });
    if (found != tips.end()) wanted.push_back(found - tips.begin());
  }
  std::vector<int> taken = farthest_apart(std::move(tips), wanted, most);
  // Where a twig arches over, the top of the tree is not a tip.
  const auto top =
      std::ranges::max_element(skeleton, {}, [](const Cylinder& cylinder) { return cylinder.end.z; });
  taken.push_back(static_cast<int>(top - skeleton.begin()));
  return in_order(std::move(taken));
}

std::vector<int> spread_segments(const Skeleton& skeleton, int most) {
  std::vector<Candidate> middles;
  middles.reserve(skeleton.size());
  for (int n = 0; n < std::ssize(skeleton); ++n) middles.push_back({n, skeleton[n].middle()});
  return in_order(farthest_apart(std::move(middles), {}, most));
}

}  // namespace bough
