#pragma once

#include <vector>

#include "core/cpu.h"

namespace bough::cpu {

// The consecutive planes that each thread takes. A thread keeps its planes from pass to pass, so that they
// stay in its caches. The borders drift until all threads finish together: cores that are shared with
// other work, or of two kinds, can differ in speed by half.
class PlaneShares {
 public:
  PlaneShares(int planes, int threads);

  int planes() const { return borders_.back(); }
  int threads() const { return static_cast<int>(seconds_.size()); }
  // Never empty.
  Share of(int thread) const { return {borders_[thread], borders_[thread + 1], thread}; }

  // Each thread may report its own time while the others do.
  void add_time(int thread, double seconds) { seconds_[thread] += seconds; }
  // Moves the borders toward those at which the times since the last call would have been equal.
  void balance();

 private:
  void place_borders();

  std::vector<int> borders_;
  std::vector<double> parts_, seconds_;  // the parts add up to one
};

}  // namespace bough::cpu
