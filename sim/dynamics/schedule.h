#pragma once

#include <span>
#include <vector>

#include "sim/dynamics/lanes.h"
#include "sim/tree/linkage.h"

namespace bough {

// Deals a tree's links into rows of lanes, each link in a later row than its parent, so that a whole row
// can be stepped at once. A run of links keeps to one lane, where each finds its parent in the row before;
// only the first of a run needs a Join.
class Schedule {
 public:
  struct Join {
    Slot child, parent;
    int index;  // in [0, join_count())
  };

  explicit Schedule(const Linkage& linkage);

  int rows() const { return rows_; }
  int join_count() const { return static_cast<int>(by_child_.size()); }
  Slot slot_of(int link) const { return slots_[link]; }

  std::span<const Join> joins_with_child_in(int row) const { return part(by_child_, child_starts_, row); }
  std::span<const Join> joins_with_parent_in(int row) const { return part(by_parent_, parent_starts_, row); }

 private:
  static std::span<const Join> part(const std::vector<Join>& joins, const std::vector<int>& starts, int row) {
    return {joins.begin() + starts[row], joins.begin() + starts[row + 1]};
  }
  void deal(const Linkage& linkage);

  int rows_ = 0;
  std::vector<Slot> slots_;
  std::vector<Join> by_child_, by_parent_;
  std::vector<int> child_starts_, parent_starts_;
};

}  // namespace bough
