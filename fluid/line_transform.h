#pragma once

#include <array>
#include <utility>
#include <vector>

#include "core/fast_math.h"
#include "core/planes.h"
#include "core/view.h"

namespace bough {

// Fourier transforms down the rows of a plane, in place. Columns i and i + half are the real and the
// imaginary part of one complex line, so every load is contiguous and no butterfly shuffles its lanes.

// A plane, seen as complex lines.
struct ComplexLines {
  View<float> values;
  int half = 0;

  BOUGH_KERNEL Complex load(int i, int row, int k) const {
    return {values(i, row, k), values(i + half, row, k)};
  }
  BOUGH_KERNEL void store(int i, int row, int k, Complex z) const {
    values(i, row, k) = z.re;
    values(i + half, row, k) = z.im;
  }
};

inline constexpr int largest_radix = 16;
inline constexpr int largest_gpu_radix = 8;  // more would take so many registers that few blocks fit
using Radices = std::integer_sequence<int, largest_radix, 12, 10, 8, 7, 6, 5, 4, 3, 2>;
using Roots = std::array<Complex, largest_radix>;

// exp(-2 pi i n / radix), by Taylor's series, which the compiler can sum.
constexpr Roots roots_of(int radix) {
  Roots roots;
  for (int n = 0; n < radix; ++n) {
    std::array<double, 2> sum{};
    double term = 1;
    for (int power = 0; power < 48; term *= 2 * pi * n / radix / ++power)
      sum[power % 2] += (power + 1) % 4 < 2 ? term : -term;
    roots[n] = {static_cast<float>(sum[0]), static_cast<float>(sum[1])};
  }
  return roots;
}

// The discrete Fourier transform of a few points, by halving while their number is even. Its own roots are
// every Stride-th of those given.
template <int Radix, int Stride = 1>
BOUGH_KERNEL std::array<Complex, Radix> small_dft(const std::array<Complex, Radix>& x, const Roots& roots) {
  constexpr int half = Radix / 2;
  const auto root = [&](std::size_t n) { return roots[n * Stride]; };
  std::array<Complex, Radix> y;
  if constexpr (Radix % 2 == 0) {
    std::array<Complex, half> sums;
    std::array<Complex, half> differences;
    BOUGH_UNROLL
    for (int n = 0; n < half; ++n) {
      sums[n] = x[n] + x[n + half];
      const Complex difference = x[n] - x[n + half];
      differences[n] = n == 0          ? difference
                       : 2 * n == half ? difference.times_minus_i()
                                       : difference * root(n);
    }
    const std::array<Complex, half> even = small_dft<half, 2 * Stride>(sums, roots);
    const std::array<Complex, half> odd = small_dft<half, 2 * Stride>(differences, roots);
    BOUGH_UNROLL
    for (int n = 0; n < half; ++n) {
      y[2 * n] = even[n];
      y[2 * n + 1] = odd[n];
    }
  } else {
    y[0] = x[0];
    if constexpr (Radix > 1) {
      BOUGH_UNROLL
      for (int s = 1; s <= half; ++s) {
        y[0] = y[0] + (x[s] + x[Radix - s]);
        Complex cosines = x[0] + root(s).re * (x[1] + x[Radix - 1]);
        Complex sines = root(s).im * (x[1] - x[Radix - 1]);
        BOUGH_UNROLL
        for (int n = 2; n <= half; ++n) {
          cosines = cosines + root(n * s % Radix).re * (x[n] + x[Radix - n]);
          sines = sines + root(n * s % Radix).im * (x[n] - x[Radix - n]);
        }
        y[s] = cosines - sines.times_minus_i();
        y[Radix - s] = cosines + sines.times_minus_i();
      }
    }
  }
  return y;
}

// One leg of a butterfly: its row in the plane, and its twiddle factor.
struct alignas(16) Leg {
  int row = 0;
  Complex twiddle;
};

// One pass of a decimation-in-frequency transform, or its inverse times the radix. j is the butterfly.
template <int Radix, bool Inverse, class Lines = ComplexLines>
struct Butterflies {
  Lines lines;
  const Leg* legs;
  Roots roots;

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    const Leg* leg = legs + std::ptrdiff_t{j} * Radix;
    std::array<Complex, Radix> x;
    BOUGH_UNROLL
    for (int n = 0; n < Radix; ++n) {
      x[n] = lines.load(i, leg[n].row, k);
      if (Inverse && n > 0) x[n] = x[n] * leg[n].twiddle.conjugate();
    }
    std::array<Complex, Radix> y = small_dft<Radix>(x, roots);
    if constexpr (!Inverse) {
      BOUGH_UNROLL
      for (int n = 1; n < Radix; ++n) y[n] = y[n] * leg[n].twiddle;
    }
    BOUGH_UNROLL
    for (int n = 0; n < Radix; ++n) {
      // An inverse transform is the forward one read backward.
      lines.store(i, leg[n].row, k, y[Inverse ? (Radix - n) % Radix : n]);
    }
  }
};

// The rows that hold frequencies f and n - f, and the phase shift that turns them into real modes.
struct alignas(16) MirrorPair {
  int row = 0, mirror_row = 0;
  Complex shift;
};

// Splits the spectrum Z of a + i b into the real modes of a and of b (Makhoul 1980), or joins them again.
template <bool Inverse, class Lines = ComplexLines>
struct SeparateLines {
  Lines lines;
  const MirrorPair* pairs;

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    const MirrorPair& pair = pairs[j];
    const Complex z = lines.load(i, pair.row, k);
    const Complex mirror = lines.load(i, pair.mirror_row, k);
    if constexpr (Inverse) {
      const Complex unshift = 0.5F * pair.shift.conjugate();
      const Complex a = unshift * Complex{z.re, mirror.re};
      const Complex i_b = unshift * Complex{-mirror.im, z.im};
      lines.store(i, pair.row, k, a + i_b);
      lines.store(i, pair.mirror_row, k, (a - i_b).conjugate());
    } else {
      const Complex a = pair.shift * (z + mirror.conjugate());
      const Complex b = pair.shift * (z - mirror.conjugate()).times_minus_i();
      lines.store(i, pair.row, k, {a.re, b.re});
      lines.store(i, pair.mirror_row, k, {a.im, b.im});
    }
  }
};

// The least count of cells along x or y that is at least `cells` and that the transforms can take:
// even, with no prime factor above 7.
int transformable_count(int cells);

// Takes every column of a plane to the eigenvectors of the second difference: cosines between walls, or
// sines and cosines round a period. Modes come in no natural order and with no particular scale, since
// a Poisson solve needs neither; inverse(forward(x)) = length * x.
class LineTransform {
 public:
  LineTransform(Backend backend, int length, bool periodic);

  static std::size_t bytes_for(int length);

  // The second difference's eigenvalue (not positive) for the mode that lands in each row.
  const std::vector<double>& eigenvalues() const { return eigenvalues_; }

  // `columns` must be even.
  void forward(const PlaneBatch& batch, const View<float>& planes, int columns) const;
  void inverse(const PlaneBatch& batch, const View<float>& planes, int columns) const;
  // The same for lines that lie along the `rows` of other planes. Their modes lie down the columns, and the
  // inverse may spoil them.
  void forward_from_rows(const PlaneBatch& batch, const View<float>& rows, const View<float>& modes,
                         int columns) const;
  void inverse_into_rows(const PlaneBatch& batch, const View<float>& modes, const View<float>& rows,
                         int columns) const;

 private:
  struct Pass {
    int radix;
    Roots roots;
    Buffer<Leg> legs;
  };

  template <bool Inverse>
  void run(const Pass& pass, const PlaneBatch& batch, const ComplexLines& lines) const;
  bool is_tiled(const PlaneBatch& batch) const;
  template <bool Inverse>
  void run_in_tiles(const PlaneBatch& batch, const View<float>& lines, bool are_rows,
                    const View<float>& modes, int columns) const;

  int length_;
  std::vector<Pass> passes_;
  Buffer<MirrorPair> pairs_;
  std::vector<double> eigenvalues_;
};

}  // namespace bough
