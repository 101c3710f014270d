#include "sim/fit/inner_ends.h"

#include <algorithm>
#include <utility>

namespace bough {

int add_inner_ends(const Tree& tree, std::vector<int>& tips) {
  std::vector<bool> goes_on(tree.skeleton.size());
  for (const Cylinder& segment : tree.skeleton) {
    if (segment.parent >= 0) goes_on[segment.parent] = true;
  }
  std::vector<int> ends;
  for (const Branch& branch : tree.branching.branches) {
    if (goes_on[branch.last]) ends.push_back(branch.last);
  }
  int levels = 0;
  const std::size_t most = tips.size();
  for (std::size_t n = 0; n < ends.size(); n += 1 + (ends.size() - 1) / most) {
    tips.push_back(ends[n]);
    levels = max(levels, tree.branching.level_of(ends[n]) + 1);
  }
  std::ranges::sort(tips);
  tips.erase(std::ranges::unique(tips).begin(), tips.end());
  return levels;
}

TrainingData weighted_by_level(TrainingData training, const Branching& branching, int levels) {
  constexpr double most_in_a_level = 128;  // with the repeats, which cost time
  if (levels == 0) return training;
  const std::vector<int> tips = training.bend.tips;
  std::array<double, branch_levels> counts{};
  std::array<double, branch_levels> bends{};
  for (const int tip : tips) ++counts[branching.level_of(tip)];
  for (const int tip : tips)
    bends[branching.level_of(tip)] += norm(training.bend.pose[tip].end) / counts[branching.level_of(tip)];
  std::vector<int> picks;
  for (int n = 0; n < std::ssize(tips); ++n) {
    const int level = branching.level_of(tips[n]);
    const double repeats =
        min(std::ranges::max(bends) / max(bends[level], 1e-30), most_in_a_level / counts[level]);
    picks.insert(picks.end(), level < levels ? std::lround(max(repeats, 1.0)) : 1, n);
  }
  training.bend.tips = gathered(tips, picks);
  for (Episode& episode : training.episodes) {
    const std::vector<Vec3f> own = std::exchange(episode.tips, {});
    for (std::size_t first = 0; first < own.size(); first += tips.size()) {
      for (const int pick : picks) episode.tips.push_back(own[first + pick]);
    }
  }
  return training;
}

}  // namespace bough
