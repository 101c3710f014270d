#include "sim/dynamics/schedule.h"

#include <algorithm>
#include <queue>

namespace bough {

namespace {

constexpr double cost_of_joins = 1.4;  // between single lanes, as a factor on a row's

// For each link, the part that it is stepped in. A cluster is made of whole twigs, so small that it has one
// for each lane.
std::vector<int> parts_of(const Linkage& linkage, int width) {
  constexpr int most_cached_rows = 1000;  // about 8 MB
  constexpr int cluster_rows = 40;        // two clusters fit in a core's own cache
  const auto count = static_cast<int>(linkage.links.size());
  std::vector<int> parts(count);
  if (count <= most_cached_rows * width) return parts;
  std::vector<int> carried(count, 1);
  for (int n = count; n-- > 1;) carried[linkage.links[n].parent] += carried[n];
  for (int n = 1, cluster = 0, room = 0; n < count; ++n) {
    parts[n] = parts[linkage.links[n].parent];
    if (parts[n] > 0 || carried[n] > cluster_rows) continue;
    if (room <= 0) {
      ++cluster;
      room = cluster_rows * width;
    }
    parts[n] = cluster;
    room -= carried[n];
  }
  return parts;
}

// List scheduling: a lane follows the deepest child. Of the runs that wait, one of several lanes takes the
// deepest, so that all stay busy. A single lane takes the latest, so that few wait at once.
class Scheduler {
 public:
  Scheduler(const Linkage& linkage, Schedule& schedule)
      : linkage_(linkage),
        schedule_(schedule),
        parts_(parts_of(linkage, schedule.width)),
        children_(parts_.size()),
        heir_(parts_.size(), -1),
        depth_(parts_.size(), 1),
        waiting_(std::ranges::max(parts_) + 1),
        lanes_(schedule.width, -1) {
    for (auto n = static_cast<int>(parts_.size()); n-- > 1;) {
      const int parent = linkage.links[n].parent;
      if (parts_[parent] != parts_[n]) continue;
      if (depth_[n] + 1 >= depth_[parent]) heir_[parent] = n;
      depth_[parent] = max(depth_[parent], depth_[n] + 1);
    }
    for (int n = 1; n < std::ssize(parts_); ++n) {
      if (const int parent = linkage.links[n].parent; heir_[parent] != n) children_[parent].push_back(n);
    }
  }

  void fill() {
    lanes_[0] = 0;
    for (Runs& part : waiting_) {
      schedule_.part_starts.push_back(static_cast<int>(schedule_.rows.size()));
      while (!part.empty() || std::ranges::max(lanes_) >= 0) fill_row(part);
    }
    schedule_.part_starts.push_back(static_cast<int>(schedule_.rows.size()));
    add_row();
  }

 private:
  using Runs = std::priority_queue<std::array<int, 3>>;  // priority, link and place

  Schedule::Row& add_row() {
    return schedule_.rows.emplace_back(Schedule::Row{-1, static_cast<int>(schedule_.starts.size()),
                                                     static_cast<int>(schedule_.forks.size())});
  }

  void fill_row(Runs& waiting) {
    const auto index = static_cast<int>(schedule_.rows.size());
    Schedule::Row& row = add_row();
    std::vector<int> freed;
    for (int lane = 0; lane < schedule_.width && !waiting.empty(); ++lane) {
      if (lanes_[lane] >= 0) continue;
      const auto [priority, link, place] = waiting.top();
      waiting.pop();
      lanes_[lane] = link;
      schedule_.starts.push_back({lane, place});
      if (!leaves_trunk(link)) freed.push_back(place);
    }
    for (int lane = 0; lane < schedule_.width; ++lane) {
      const int link = lanes_[lane];
      if (link < 0) continue;
      schedule_.slots[link] = {index, lane};
      if (linkage_.links[link].segment >= 0) row.segment_row = schedule_.segment_rows;
      lanes_[lane] = heir_[link];
      for (const int child : children_[link]) fork(index, lane, child);
    }
    free_places_.insert(free_places_.end(), freed.begin(), freed.end());
    schedule_.segment_rows = max(schedule_.segment_rows, row.segment_row + 1);
  }

  // The place of a twig that leaves the trunk is in use until the trunk goes back, so it is never shared.
  bool leaves_trunk(int link) const { return parts_[link] != parts_[linkage_.links[link].parent]; }

  void fork(int row, int lane, int child) {
    if (free_places_.empty() || leaves_trunk(child)) free_places_.push_back(schedule_.places++);
    schedule_.forks.push_back({lane, free_places_.back()});
    waiting_[parts_[child]].push({schedule_.width == 1 ? row : depth_[child], child, free_places_.back()});
    free_places_.pop_back();
  }

  const Linkage& linkage_;
  Schedule& schedule_;
  std::vector<int> parts_;
  std::vector<std::vector<int>> children_;  // but for the heir
  std::vector<int> heir_;                   // the deepest child in the same part, or -1
  std::vector<int> depth_;
  std::vector<Runs> waiting_;  // for each part
  std::vector<int> lanes_, free_places_;
};

}  // namespace

Schedule::Schedule(const Linkage& linkage, int lanes_of_copy)
    : width(lanes_of_copy), slots(linkage.links.size()) {
  Scheduler(linkage, *this).fill();
  for (int r = 0; r < row_count(); ++r) {
    Cell next{rows[r].first_start, rows[r].first_fork};
    for (int lane = 0; lane < width; ++lane) {
      cells.push_back(next);
      while (next.first_start < rows[r + 1].first_start && starts[next.first_start].lane == lane)
        ++next.first_start;
      while (next.first_fork < rows[r + 1].first_fork && forks[next.first_fork].lane == lane)
        ++next.first_fork;
    }
  }
  cells.push_back({rows.back().first_start, rows.back().first_fork});
}

Schedule Schedule::for_copies(const Linkage& linkage, std::size_t copies) {
  Schedule branches(linkage, lane_count);
  const std::size_t batches = (copies + lane_count - 1) / lane_count;
  const double rows = cost_of_joins * static_cast<double>(copies) * branches.row_count();
  if (copies == 1 || rows < static_cast<double>(batches * linkage.links.size())) return branches;
  return {linkage, 1};
}

Schedule Schedule::for_gpu(const Linkage& linkage, std::size_t copies) {
  constexpr double threads_at_once = 20'000;  // beyond which an H200's rows take longer
  const auto rows_in_turn = [&](const Schedule& schedule) {
    return schedule.row_count() * max(1.0, static_cast<double>(copies) * schedule.width / threads_at_once);
  };
  Schedule branches(linkage, lane_count);
  Schedule whole(linkage, 1);
  return cost_of_joins * rows_in_turn(branches) < rows_in_turn(whole) ? branches : whole;
}

}  // namespace bough
