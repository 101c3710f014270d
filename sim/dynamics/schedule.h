#pragma once

#include <span>
#include <vector>

#include "core/lanes.h"
#include "sim/tree/linkage.h"

namespace bough {

// Where a link is stored. A batch's later copies have it in the lanes after this.
struct Slot {
  int row = 0, lane = 0;

  bool operator==(const Slot&) const = default;
};

// The order in which a stand's links are stepped: in rows of lanes, each link in a later row than its parent.
// A row is one link of sixteen copies; or, where there are too few copies to fill the lanes, sixteen links of
// one. A run of links keeps to one lane, where each finds its parent in the row before. Only the first of a
// run needs a Join.
//
// A batch that outgrows the cache is cut into parts: first its trunk, and then clusters of twigs, each of
// which goes outward and back while it is in the cache.
struct Schedule {
  // A run's first link and its parent hand over at a place of their own, which is free again after.
  struct Join {
    int lane, place;
  };
  // One lane's part of a Row, for a GPU's thread that has no other.
  struct Cell {
    int first_start, first_fork;  // the next cell has the ends of both lists
  };
  struct Row {
    int segment_row = -1;                 // among the rows that hold a segment, if it is one
    int first_start = 0, first_fork = 0;  // the next row has the ends of both lists
  };

  // `lanes_of_copy` is 1 or lane_count.
  Schedule(const Linkage& linkage, int lanes_of_copy);
  // The one that takes fewer rows for so many copies.
  static Schedule for_copies(const Linkage& linkage, std::size_t copies);
  // The one that a GPU finishes sooner. It has lanes to spare, and is slow from one row to the next.
  static Schedule for_gpu(const Linkage& linkage, std::size_t copies);

  int row_count() const { return static_cast<int>(rows.size()) - 1; }
  int batches_for(std::size_t copies) const {
    return static_cast<int>((copies * width + lane_count - 1) / lane_count);
  }

  int width;  // lanes that a copy takes
  int segment_rows = 0, places = 0;
  std::vector<int> part_starts;     // rows, and the end of the last
  std::vector<Slot> slots;          // of each link
  std::vector<Row> rows;            // and one more
  std::vector<Join> starts, forks;  // at the runs' first links, and at their parents
  std::vector<Cell> cells;          // row by row, and one more
};

}  // namespace bough
