#include "sim/dynamics/schedule.h"

#include <algorithm>
#include <queue>

namespace bough {

namespace {

struct Descent {
  explicit Descent(const Linkage& linkage)
      : children(linkage.links.size()), heir(children.size(), -1), depth(children.size(), 1) {
    for (auto n = static_cast<int>(children.size()); n-- > 1;) {
      const int parent = linkage.links[n].parent;
      if (depth[n] + 1 >= depth[parent]) heir[parent] = n;
      depth[parent] = max(depth[parent], depth[n] + 1);
    }
    for (int n = 1; n < std::ssize(children); ++n) {
      if (const int parent = linkage.links[n].parent; heir[parent] != n) children[parent].push_back(n);
    }
  }

  std::vector<std::vector<int>> children;  // but for the heir
  std::vector<int> heir;                   // the deepest child, or -1
  std::vector<int> depth;
};

}  // namespace

// List scheduling: a lane follows the deepest child. Of the runs that wait, one of several lanes takes the
// deepest, so that all stay busy. A single lane takes the latest, so that few wait at once.
Schedule::Schedule(const Linkage& linkage, int lanes_of_copy)
    : width(lanes_of_copy), slots(linkage.links.size()) {
  const auto count = static_cast<int>(linkage.links.size());
  const Descent descent(linkage);
  std::priority_queue<std::array<int, 3>> waiting;  // priority, link and place
  std::vector<int> free_places;
  std::vector<int> lanes(width, -1);
  lanes[0] = 0;
  const auto fork = [&](int row, int lane, int child) {
    if (free_places.empty()) free_places.push_back(places++);
    forks.push_back({lane, free_places.back()});
    waiting.push({width == 1 ? row : descent.depth[child], child, free_places.back()});
    free_places.pop_back();
  };
  for (int placed = 0; placed < count;) {
    const int index = static_cast<int>(rows.size());
    Row& row = rows.emplace_back(Row{-1, static_cast<int>(starts.size()), static_cast<int>(forks.size())});
    for (int lane = 0; lane < width && !waiting.empty(); ++lane) {
      if (lanes[lane] >= 0) continue;
      lanes[lane] = waiting.top()[1];
      starts.push_back({lane, waiting.top()[2]});
      waiting.pop();
    }
    for (int lane = 0; lane < width; ++lane) {
      const int link = std::exchange(lanes[lane], -1);
      if (link < 0) continue;
      slots[link] = {index, lane};
      ++placed;
      if (linkage.links[link].segment >= 0) row.segment_row = segment_rows;
      lanes[lane] = descent.heir[link];
      for (const int child : descent.children[link]) fork(index, lane, child);
    }
    for (std::size_t n = row.first_start; n < starts.size(); ++n) free_places.push_back(starts[n].place);
    segment_rows = max(segment_rows, row.segment_row + 1);
  }
  rows.push_back({-1, static_cast<int>(starts.size()), static_cast<int>(forks.size())});
}

Schedule Schedule::for_copies(const Linkage& linkage, std::size_t copies) {
  constexpr double cost_of_joins = 1.4;  // between single lanes, as a factor on a row's
  Schedule branches(linkage, lane_count);
  const std::size_t batches = (copies + lane_count - 1) / lane_count;
  const double rows = cost_of_joins * static_cast<double>(copies) * branches.row_count();
  if (copies == 1 || rows < static_cast<double>(batches * linkage.links.size())) return branches;
  return {linkage, 1};
}

}  // namespace bough
