#pragma once

// A LineTransform as a GPU runs it. A block takes a tile of whole lines through all the passes in its shared
// memory, and transposes it on the way, so that the plane is read and written once.

#include <bit>

#include "fluid/line_transform.h"

namespace bough {

// Here neighbouring lines are the real and the imaginary part of a complex one, which move as one word.
struct alignas(8) LinePair {
  float first, second;
};

struct TileLines {
  LinePair* pairs;
  int row_length;

  BOUGH_KERNEL LinePair& operator()(int i, int row) const { return pairs[i + row * row_length]; }
  BOUGH_KERNEL Complex load(int i, int row, int /*k*/) const {
    const LinePair pair = (*this)(i, row);
    return {pair.first, pair.second};
  }
  BOUGH_KERNEL void store(int i, int row, int /*k*/, Complex z) const { (*this)(i, row) = {z.re, z.im}; }
};

// What every GPU gives a block unasked.
inline constexpr int most_tile_pairs = 48 * 1024 / int{sizeof(LinePair)};

template <bool Inverse>
struct TransformTiles {
  struct Pass {
    int radix, butterflies;
    const Leg* legs;
  };
  static constexpr int most_passes = 7;  // of a line that fits: 6 x 3^6

  View<float> lines, modes;
  bool are_rows;     // the lines; their modes are always columns
  int length, half;  // half the number of lines
  int width_bits;    // a tile has two to this power of complex lines
  int pass_count;
  std::array<Pass, most_passes> passes;
  const MirrorPair* mirrors;

  // Half a warp is one butterfly wide, if so many lines fit.
  static int width_bits_for(int length, int half) {
    int bits = min<int>(std::bit_width(half - 1U), 4);
    while (bits > 0 && length * row_length(bits) > most_tile_pairs) --bits;
    return bits;
  }
  // An odd number, so that threads that go down a column use different banks.
  BOUGH_KERNEL static int row_length(int bits) { return (1 << bits) | 1; }

  int tiles() const { return ((half - 1) >> width_bits) + 1; }
  unsigned block_threads() const { return clamp((length << width_bits) / 256 * 32, 32, 256); }
  unsigned shared_bytes() const { return sizeof(LinePair) * length * row_length(width_bits); }

  template <class Block>
  BOUGH_KERNEL void operator()(const Block& block, int tile_index, int /*j*/, int k) const {
    const TileLines tile{static_cast<LinePair*>(block.memory), row_length(width_bits)};
    const int first = tile_index << width_bits;
    const int width = min(1 << width_bits, half - first);
    const int i = block.thread & ((1 << width_bits) - 1);
    // The rows of column i that fall to this thread.
    const Steps down{i < width ? block.thread >> width_bits : length, block.threads >> width_bits};
    const auto in_columns = [&](const View<float>& plane, int row) -> LinePair& {
      return reinterpret_cast<LinePair&>(plane(2 * (first + i), row, k));
    };

    if (Inverse || !are_rows) {
      down.copy(
          length, [&](int row) { return in_columns(Inverse ? modes : lines, row); },
          [&](int row, LinePair pair) { tile(i, row) = pair; });
    } else {
      for (int row = block.thread; row < length; row += block.threads) {
        Steps{0, 1}.copy(
            width,
            [&](int n) {
              return LinePair{lines(row, 2 * (first + n), k), lines(row, 2 * (first + n) + 1, k)};
            },
            [&](int n, LinePair pair) { tile(n, row) = pair; });
      }
    }
    block.meet();
    transform(block, tile, i, down);
    if (!Inverse || !are_rows) {
      down.copy(
          length, [&](int row) { return tile(i, row); },
          [&](int row, LinePair pair) { in_columns(Inverse ? lines : modes, row) = pair; });
    } else {
      for (int row = block.thread; row < length; row += block.threads) {
        Steps{0, 1}.copy(
            width, [&](int n) { return tile(n, row); },
            [&](int n, LinePair pair) {
              lines(row, 2 * (first + n), k) = pair.first;
              lines(row, 2 * (first + n) + 1, k) = pair.second;
            });
      }
    }
  }

 private:
  struct Steps {
    int first, stride;

    template <class Kernel>
    BOUGH_KERNEL void run(int end, int i, const Kernel& kernel) const {
      for (int j = first; j < end; j += stride) kernel(i, j, 0);
    }

    // Several reads are under way at once.
    template <class Read, class Write>
    BOUGH_KERNEL void copy(int end, const Read& read, const Write& write) const {
      constexpr int at_once = 8;
      for (int start = first; start < end; start += at_once * stride) {
        std::array<LinePair, at_once> pairs;
        BOUGH_UNROLL
        for (int n = 0; n < at_once; ++n) pairs[n] = read(min(start + n * stride, end - 1));
        BOUGH_UNROLL
        for (int n = 0; n < at_once; ++n) {
          if (start + n * stride < end) write(start + n * stride, pairs[n]);
        }
      }
    }
  };

  template <class Block>
  BOUGH_KERNEL void transform(const Block& block, const TileLines& tile, int i, const Steps& down) const {
    const auto separate = [&] {
      down.run(length / 2 - 1, i, SeparateLines<Inverse, TileLines>{tile, mirrors});
      block.meet();
    };
    if (Inverse) separate();
    for (int n = 0; n < pass_count; ++n) {
      run_pass(passes[Inverse ? pass_count - 1 - n : n], tile, i, down, Radices{});
      block.meet();
    }
    if (!Inverse) separate();
  }

  template <int... Radix>
  BOUGH_KERNEL static void run_pass(const Pass& pass, const TileLines& tile, int i, const Steps& down,
                                    std::integer_sequence<int, Radix...> /*radices*/) {
    (run_if<Radix>(pass, tile, i, down), ...);
  }

  template <int Radix>
  BOUGH_KERNEL static void run_if(const Pass& pass, const TileLines& tile, int i, const Steps& down) {
    if (Radix > largest_gpu_radix || pass.radix != Radix) return;
    constexpr Roots roots = roots_of(Radix);  // which then need no registers
    down.run(pass.butterflies, i, Butterflies<Radix, Inverse, TileLines>{tile, pass.legs, roots});
  }
};

}  // namespace bough
