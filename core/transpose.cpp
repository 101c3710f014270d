#include "core/transpose.h"

#include <cstring>

#include "core/cpu.h"
#include "core/timers.h"

namespace bough::cpu {
namespace {

using Row [[gnu::vector_size(sizeof(float) * transpose_block)]] = float;

// Transposes the four 4 x 4 quarters of the block, then swaps the two off the diagonal: each shuffle is then
// one instruction. A std::array would drop the attribute that makes a Row a vector.
// NOLINTBEGIN(modernize-avoid-c-arrays)
void transpose_one_block(const float* from, std::ptrdiff_t from_row, float* to, std::ptrdiff_t to_row) {
  Row rows[transpose_block];
  Row pairs[transpose_block];
  BOUGH_UNROLL
  for (int n = 0; n < transpose_block; ++n) std::memcpy(&rows[n], from + n * from_row, sizeof(Row));
  BOUGH_UNROLL
  for (int n = 0; n < transpose_block; n += 2) {
    pairs[n] = __builtin_shufflevector(rows[n], rows[n + 1], 0, 8, 1, 9, 4, 12, 5, 13);
    pairs[n + 1] = __builtin_shufflevector(rows[n], rows[n + 1], 2, 10, 3, 11, 6, 14, 7, 15);
  }
  BOUGH_UNROLL
  for (int n = 0; n < transpose_block; n += 2) {
    const int pair = n / 4 * 4 + n % 4 / 2;
    rows[n] = __builtin_shufflevector(pairs[pair], pairs[pair + 2], 0, 1, 8, 9, 4, 5, 12, 13);
    rows[n + 1] = __builtin_shufflevector(pairs[pair], pairs[pair + 2], 2, 3, 10, 11, 6, 7, 14, 15);
  }
  BOUGH_UNROLL
  for (int n = 0; n < 4; ++n) {
    const Row low = __builtin_shufflevector(rows[n], rows[n + 4], 0, 1, 2, 3, 8, 9, 10, 11);
    const Row high = __builtin_shufflevector(rows[n], rows[n + 4], 4, 5, 6, 7, 12, 13, 14, 15);
    std::memcpy(to + n * to_row, &low, sizeof(Row));
    std::memcpy(to + (n + 4) * to_row, &high, sizeof(Row));
  }
}
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace

void transpose(int nx, int ny, const View<float>& from, const View<float>& to) {
  const KernelTimer::Launch launch(Backend::cpu, typeid(Transpose));
  vectorised([&] {
    const Transpose views{from, to};
    const int last_i = nx - transpose_block;
    const int last_j = ny - transpose_block;
    // The last block along a side overlaps the one before it.
    for (int row = 0; row < last_j + transpose_block; row += transpose_block) {
      const int j = min(row, last_j);
      for (int column = 0; column < last_i + transpose_block; column += transpose_block) {
        const int i = min(column, last_i);
        transpose_one_block(&views.from(j, i, 0), views.from.row, &views.to(i, j, 0), views.to.row);
      }
    }
  });
}

}  // namespace bough::cpu
