#include "sim/tree/modes.h"

#include <gtest/gtest.h>

#include "tests/support/trees.h"

namespace bough {
namespace {

// Beam finite elements with rotary inertia, for a rod of 10 m and radius 0.1 m.
constexpr std::array<double, 3> cantilever_frequencies{0.93840847, 5.8788654, 16.451774};

TEST(Modes, ACantileverHasBeamTheorysFrequenciesTwiceEach) {
  const std::vector<Mode> modes = natural_modes(bare_tree(rod(10, 0.1, 40)).linkage, 6);
  ASSERT_EQ(modes.size(), 6);
  for (int n = 0; n < 6; ++n) EXPECT_NEAR(modes[n].frequency / cantilever_frequencies[n / 2], 1, 0.005) << n;
}

TEST(Modes, FrequencyConvergesAtSecondOrder) {
  const auto error = [](int segments) {
    return bare_tree(rod(10, 0.1, segments)).frequency - cantilever_frequencies[0];
  };
  EXPECT_NEAR(std::log2(error(20) / error(40)), 2, 0.05);
}

TEST(Modes, TheFirstShapeIsBeamTheorys) {
  const std::vector<Vec3> shape = natural_modes(bare_tree(rod(10, 0.1, 40)).linkage, 1).front().displacement;
  EXPECT_NEAR(norm(shape[39]), 1, 1e-12);
  EXPECT_NEAR(norm(shape[19]), 0.33952, 1e-3);
}

TEST(Modes, OneSegmentIsAPendulumOnASpring) {
  constexpr double length = 2;
  constexpr double radius = 0.01;
  constexpr double gravity = 9.81;
  const double mass = 800 * pi * square(radius) * length;
  const double spring = 2 * 9e9 * pi / 4 * std::pow(radius, 4) / length;
  const double inertia = mass * (square(length) / 3 + square(radius) / 4);
  const Tree tree = bare_tree(rod(length, radius, 1), plain_wood, gravity);
  EXPECT_NEAR(tree.frequency, std::sqrt((spring - mass * gravity * length / 2) / inertia) / (2 * pi), 1e-9);
  EXPECT_NEAR(tree.buckling_factor, spring / (mass * gravity * length / 2), 1e-9);
}

TEST(Modes, AColumnOfGreenhillsHeightIsOnTheEdgeOfBuckling) {
  EXPECT_NEAR(bare_tree(rod(28.218302, 0.1, 40), plain_wood, 9.81).buckling_factor, 1, 0.005);
  EXPECT_FALSE(bare_tree(rod(30, 0.1, 40), plain_wood, 9.81).is_stable());
}

TEST(Modes, WithoutWeightNothingBuckles) {
  EXPECT_TRUE(std::isinf(bare_tree(rod(10, 0.1, 40)).buckling_factor));
}

TEST(Modes, TurningATreeAboutTheVerticalChangesNothing) {
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    Skeleton skeleton = test::random_skeleton(seed, 60);
    const Tree before = bare_tree(skeleton, {}, 9.81);
    const auto yaw = Yaw<double>::by(1.0 * seed);
    for (Cylinder& cylinder : skeleton)
      cylinder = {cylinder.parent, yaw(cylinder.start), yaw(cylinder.end), cylinder.radius};
    const Tree after = bare_tree(skeleton, {}, 9.81);
    EXPECT_NEAR(after.frequency / before.frequency, 1, 1e-7);
    EXPECT_NEAR(after.buckling_factor / before.buckling_factor, 1, 1e-7);
  }
}

}  // namespace
}  // namespace bough
