#pragma once

#include "core/view.h"

namespace bough {

struct Transpose {
  // A GPU reads memory in sectors of eight floats. A tile this wide uses the whole of every sector, on both
  // sides, with no barrier.
  static constexpr unsigned gpu_block_width = 8;

  View<float> from, to;

  BOUGH_KERNEL void operator()(int i, int j, int k) const { to(i, j, k) = from(j, i, k); }
};

namespace cpu {

inline constexpr int transpose_block = 8;

// The kernel above for plane 0, by shuffling blocks in registers, which no compiler finds by itself.
// Neither side may be shorter than a block.
void transpose(int nx, int ny, const View<float>& from, const View<float>& to);

}  // namespace cpu
}  // namespace bough
