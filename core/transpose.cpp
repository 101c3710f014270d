#include "core/transpose.h"

#include <cstring>

#include "core/cpu.h"

namespace bough::cpu {
namespace {

using Row [[gnu::vector_size(sizeof(float) * transpose_block)]] = float;

// A std::array would drop the attribute that makes a Row a vector.
// NOLINTBEGIN(modernize-avoid-c-arrays)
void transpose_one_block(const View<float>& from, const View<float>& to, int i, int j) {
  constexpr int half = transpose_block / 2;
  Row rows[transpose_block];
  BOUGH_UNROLL
  for (int n = 0; n < transpose_block; ++n) std::memcpy(&rows[n], &from(j, i + n, 0), sizeof(Row));
  // Interleaving the two halves of the block rotates each element's six-bit index by one bit.
  BOUGH_UNROLL
  for (int round = 0; round < 3; ++round) {
    Row mixed[transpose_block];
    BOUGH_UNROLL
    for (std::ptrdiff_t n = 0; n < half; ++n) {
      mixed[2 * n] = __builtin_shufflevector(rows[n], rows[n + half], 0, 8, 1, 9, 2, 10, 3, 11);
      mixed[2 * n + 1] = __builtin_shufflevector(rows[n], rows[n + half], 4, 12, 5, 13, 6, 14, 7, 15);
    }
    BOUGH_UNROLL
    for (int n = 0; n < transpose_block; ++n) rows[n] = mixed[n];
  }
  BOUGH_UNROLL
  for (int n = 0; n < transpose_block; ++n) std::memcpy(&to(i, j + n, 0), &rows[n], sizeof(Row));
}
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace

void transpose(int nx, int ny, const View<float>& from, const View<float>& to) {
  vectorised([&] {
    const Transpose views{from, to};
    // The last block along a side overlaps the one before it.
    for (int j = 0; j < ny; j += transpose_block) {
      for (int i = 0; i < nx; i += transpose_block) {
        transpose_one_block(views.from, views.to, lesser(i, nx - transpose_block),
                            lesser(j, ny - transpose_block));
      }
    }
  });
}

}  // namespace bough::cpu
