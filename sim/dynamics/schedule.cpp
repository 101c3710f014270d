#include "sim/dynamics/schedule.h"

#include <algorithm>
#include <numeric>
#include <queue>

namespace bough {
namespace {

std::vector<int> row_starts(const std::vector<Schedule::Join>& joins, int rows, Slot Schedule::Join::* end) {
  std::vector<int> starts(rows + 1);
  for (const Schedule::Join& join : joins) ++starts[(join.*end).row + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

}  // namespace

Schedule::Schedule(const Linkage& linkage) : slots_(linkage.links.size()) {
  deal(linkage);
  by_parent_ = by_child_;
  std::ranges::stable_sort(by_parent_, {}, [](const Join& join) { return join.parent.row; });
  child_starts_ = row_starts(by_child_, rows_, &Join::child);
  parent_starts_ = row_starts(by_parent_, rows_, &Join::parent);
}

// List scheduling: a lane follows the deepest child, and a free lane takes the deepest run that is waiting.
void Schedule::deal(const Linkage& linkage) {
  const auto count = static_cast<int>(linkage.links.size());
  std::vector<int> depth(count, 1);
  std::vector<std::vector<int>> children(count);
  for (int n = count; n-- > 1;) {
    const int parent = linkage.links[n].parent;
    children[parent].push_back(n);
    depth[parent] = std::max(depth[parent], depth[n] + 1);
  }

  std::priority_queue<std::pair<int, int>> waiting;  // depth and link
  std::array<int, lane_count> lanes{};
  lanes.fill(-1);
  lanes[0] = 0;
  for (int placed = 0; placed < count; ++rows_) {
    for (int lane = 0; lane < lane_count; ++lane) {
      if (lanes[lane] >= 0 || waiting.empty()) continue;
      lanes[lane] = waiting.top().second;
      waiting.pop();
      by_child_.push_back({{rows_, lane}, slots_[linkage.links[lanes[lane]].parent], join_count()});
    }
    for (int lane = 0; lane < lane_count; ++lane) {
      const int link = std::exchange(lanes[lane], -1);
      if (link < 0) continue;
      slots_[link] = {rows_, lane};
      ++placed;
      for (const int child : children[link]) {
        if (lanes[lane] < 0 && depth[child] + 1 == depth[link]) {
          lanes[lane] = child;
        } else {
          waiting.emplace(depth[child], child);
        }
      }
    }
  }
}

}  // namespace bough
