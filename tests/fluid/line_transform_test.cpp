#include "fluid/line_transform.h"

#include <cmath>
#include <complex>

#include "core/random.h"
#include "tests/support/backends.h"

namespace bough {
namespace {

constexpr int columns = 38;

// Each radix alone or with a 2, first and later in a chain, and the sizes that are benchmarked.
constexpr std::array lengths{2,  4,  6,  8,  10, 12,  14,  16,  18,  32,  36,
                             50, 60, 64, 96, 98, 100, 128, 144, 162, 210, 256};

class Transform : public test::OnEachBackend {
 protected:
  static std::vector<float> random_plane(int length) {
    Random random(length);
    std::vector<float> values(std::size_t{columns} * length);
    for (float& value : values) value = static_cast<float>(random.uniform(-1, 1));
    return values;
  }

  static std::vector<float> apply(const LineTransform& transform, const std::vector<float>& values,
                                  bool and_back) {
    const Buffer<float> buffer(backend(), values);
    const View<float> plane(buffer, {columns, static_cast<int>(values.size()) / columns});
    const PlaneBatch batch(backend(), 0, 1, 0);
    transform.forward(batch, plane, columns);
    if (and_back) transform.inverse(batch, plane, columns);
    return buffer.to_host();
  }
};
BOUGH_TEST_ON_EACH_BACKEND(Transform);

// The size of a mode by its definition. All but the constant and the alternating one come out doubled,
// and a cosine's size is shared with its mirror image.
double direct_amplitude(const std::vector<float>& values, int column, int mode, bool periodic) {
  const auto length = static_cast<int>(values.size()) / columns;
  std::complex<double> sum;
  for (int n = 0; n < length; ++n) {
    const double value = values[column + n * columns];
    sum += periodic ? value * std::polar(1.0, 2 * pi * mode * n / length)
                    : value * std::cos(pi * mode * (n + 0.5) / length);
  }
  if (mode == 0) return std::abs(sum);
  if (2 * mode == length) return (periodic ? 1 : std::numbers::sqrt2) * std::abs(sum);
  return 2 * std::abs(sum);
}

// The size of what the transform has put in the rows with this eigenvalue.
double amplitude_with(double eigenvalue, const LineTransform& transform, const std::vector<float>& modes,
                      int column) {
  double sum = 0;
  for (std::size_t row = 0; row < transform.eigenvalues().size(); ++row) {
    if (std::abs(transform.eigenvalues()[row] - eigenvalue) < 1e-9)
      sum += square(modes[column + row * columns]);
  }
  return std::sqrt(sum);
}

TEST_P(Transform, MatchesDirectSums) {
  for (const bool periodic : {false, true}) {
    for (const int length : lengths) {
      const LineTransform transform(backend(), length, periodic);
      const std::vector<float> values = random_plane(length);
      const std::vector<float> modes = apply(transform, values, false);
      for (int n = 0; n < columns * (periodic ? length / 2 + 1 : length); ++n) {
        const int mode = n / columns;
        const double eigenvalue = 2 * std::cos((periodic ? 2 : 1) * pi * mode / length) - 2;
        ASSERT_NEAR(amplitude_with(eigenvalue, transform, modes, n % columns),
                    direct_amplitude(values, n % columns, mode, periodic), 1e-6 * std::sqrt(length))
            << "mode " << mode << " of " << length << ", periodic " << periodic;
      }
    }
  }
}

TEST_P(Transform, InverseReturnsTheInputTimesTheLength) {
  for (const bool periodic : {false, true}) {
    for (const int length : lengths) {
      const std::vector<float> values = random_plane(length);
      const std::vector<float> result = apply({backend(), length, periodic}, values, true);
      for (std::size_t n = 0; n < values.size(); ++n)
        ASSERT_NEAR(result[n] / length, values[n], 1e-6) << length;
    }
  }
}

// A GPU takes the lines in tiles of 16 pairs, and in narrower ones as they grow, until not even one pair
// fits.
TEST_P(Transform, ScalingTheModesOfRowsGivesTheirSecondDifferences) {
  for (const int length : {6, 96, 384, 1024, 2048, 4374, 6144, 6250}) {
    const int rows = length > 1000 ? 10 : columns;
    const LineTransform transform(backend(), length, false);
    const std::vector<float> values = random_plane(length);
    const Buffer<float> lines(backend(), values);
    Buffer<float> modes(backend(), std::size_t{1} * length * rows);
    const PlaneBatch batch(backend(), 0, 1, 0);
    transform.forward_from_rows(batch, {lines, {length, rows}}, {modes, {rows, length}}, rows);
    modes.edit(0, modes.size(), [&](std::span<float> all) {
      for (std::size_t n = 0; n < all.size(); ++n)
        all[n] *= static_cast<float>(transform.eigenvalues()[n / rows] / length);
    });
    transform.inverse_into_rows(batch, {modes, {rows, length}}, {lines, {length, rows}}, rows);
    const std::vector<float> result = lines.to_host();
    for (int n = 0; n < length * rows; ++n) {
      const float before = values[n % length > 0 ? n - 1 : n];
      const float after = values[(n + 1) % length > 0 ? n + 1 : n];
      ASSERT_NEAR(result[n], before - 2 * values[n] + after, 4e-6) << n << " in rows of " << length;
    }
  }
}

TEST(TransformableCount, IsEvenWithNoPrimeFactorAboveSeven) {
  EXPECT_EQ(transformable_count(1), 2);
  EXPECT_EQ(transformable_count(21), 24);
  EXPECT_EQ(transformable_count(96), 96);
  EXPECT_EQ(transformable_count(101), 108);
  EXPECT_THROW(LineTransform(Backend::cpu, 22, false), std::invalid_argument);
}

}  // namespace
}  // namespace bough
