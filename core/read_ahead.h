#pragma once

#include <array>
#include <cstddef>

#include "core/view.h"

namespace bough::cpu {

// Planes to bring into the L2 cache a few lines at a time, while kernels that need no memory are running.
// The processor's own prefetcher cannot know that they come next.
class ReadAhead {
 public:
  void add(const View<float>& view, int k) {
    const float* first = view.origin + k * view.plane;
    planes_.at(count_++) = {first, first + view.plane};
  }

  // Called for each of a kernel's rows. A plane of 128 x 128 is then read in about seven kernels.
  void advance(int rows) {
    constexpr std::ptrdiff_t line = 16;  // floats
    const int lines_per_row = 1 + 160 / rows;
    constexpr int to_l2 = 2;
    for (int n = 0; n < count_; ++n) {
      auto& [next, end] = planes_[n];
      if (end - next < lines_per_row * line) continue;
      for (int m = 0; m < lines_per_row; ++m, next += line) __builtin_prefetch(next, 0, to_l2);
    }
  }

 private:
  struct Remaining {
    const float* next;
    const float* end;
  };
  std::array<Remaining, 4> planes_{};
  int count_ = 0;
};

}  // namespace bough::cpu
