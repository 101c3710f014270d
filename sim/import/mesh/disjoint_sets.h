#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace bough {

// Union-find. A set is known by its least member.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t size) : leader_(size) { std::iota(leader_.begin(), leader_.end(), 0); }

  int find(int member) {
    while (leader_[member] != member) member = leader_[member] = leader_[leader_[member]];
    return member;
  }

  void join(int member, int other) {
    const int first = find(member);
    const int second = find(other);
    leader_[std::max(first, second)] = std::min(first, second);
  }

 private:
  std::vector<int> leader_;
};

}  // namespace bough
