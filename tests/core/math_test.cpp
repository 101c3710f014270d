#include <gtest/gtest.h>

#include <cmath>

#include "core/fast_math.h"
#include "core/mat3.h"
#include "core/random.h"

namespace bough {
namespace {

TEST(FastPow, MatchesTheStandardLibrary) {
  Random random(1);
  for (int n = 0; n < 100000; ++n) {
    const auto base = static_cast<float>(std::exp(random.uniform(-5, 5)));
    const auto exponent = static_cast<float>(random.uniform(-1, 1));
    ASSERT_NEAR(fast_pow(base, exponent) / std::pow(double{base}, double{exponent}), 1, 1e-6);
  }
  EXPECT_EQ(fast_pow(1, -0.7F), 1);
  EXPECT_EQ(fast_pow(5, 0), 1);
}

TEST(FastTurn, MatchesTheStandardLibrary) {
  for (int n = -1000; n <= 1000; ++n) {
    const float turns = static_cast<float>(n) / 2000;
    ASSERT_NEAR(fast_turn(turns).re, std::cos(2 * pi * turns), 1e-6);
    ASSERT_NEAR(fast_turn(turns).im, std::sin(2 * pi * turns), 1e-6);
  }
}

TEST(Noise, IsBoundedSmoothAndLively) {
  constexpr double step = 0.01;
  constexpr int samples = 20000;
  double variance = 0;
  for (int n = 0; n < samples; ++n) {
    const double phase = (n - 0.5 * samples) * step;
    const double value = smooth_noise(5, phase);
    ASSERT_LE(std::abs(value), 1);
    // A kink of slope 1 would give a curvature of 100.
    ASSERT_LT(
        std::abs(smooth_noise(5, phase - step) - 2 * value + smooth_noise(5, phase + step)) / square(step),
        20);
    variance += square(value) / samples;
  }
  EXPECT_GT(std::sqrt(variance), 0.2);
}

TEST(Noise, RepeatsAfterItsPeriodAndDiffersBySeed) {
  for (const double phase : {-0.25, 0.5, 1023.75}) {
    EXPECT_EQ(smooth_noise(5, phase), smooth_noise(5, phase + noise_period));
    EXPECT_NE(smooth_noise(5, phase), smooth_noise(6, phase));
  }
}

TEST(Algebra, RotationFollowsTheRightHand) {
  EXPECT_LT(norm(rotated(Vec3{1, 0, 2}, {0, 0, 1}, pi / 2) - Vec3{0, 1, 2}), 1e-15);
  EXPECT_LT(norm(Yaw<double>::by(pi / 2)({1, 0, 2}) - Vec3{0, 1, 2}), 1e-15);
}

TEST(Algebra, CrossProductsOfMatricesMatchTheSkewMatrix) {
  const Vec3 a{1, -2, 3};
  const Vec3 v{5, 7, -4};
  const Mat3 m{{2, 3, 5}, {7, 11, 13}, {17, 19, 23}};
  EXPECT_EQ(skew(a) * v, cross(a, v));
  EXPECT_EQ(cross(a, m) * v, (skew(a) * m) * v);
  EXPECT_EQ(cross(m, a) * v, (m * skew(a)) * v);
  EXPECT_EQ(v * m, transpose(m) * v);
}

TEST(Algebra, InverseSurvivesATwigsInertia) {
  const Sym3f inertia = 1e-20F * Sym3f{4, 5, 6, 1, -2, 0.5F};
  const Vec3f v{1, 2, 3};
  EXPECT_LT(norm(inverse(inertia) * (inertia * v) - v), 1e-5);
}

}  // namespace
}  // namespace bough
