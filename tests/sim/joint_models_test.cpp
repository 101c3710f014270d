#include <gtest/gtest.h>

#include <complex>

#include "sim/dynamics/statics.h"
#include "sim/models/branch_shape.h"
#include "sim/models/branch_swing.h"
#include "tests/support/models.h"
#include "tests/support/trees.h"

namespace bough {
namespace {

using test::Played;

// From rest, toward a target that starts to rise at one a second.
double ramp_response(double omega, double zeta, double time) {
  const std::complex<double> root = omega * std::sqrt(std::complex<double>(square(zeta) - 1));
  const std::complex<double> fast = -zeta * omega - root;
  const std::complex<double> slow = -zeta * omega + root;
  const double lag = 2 * zeta / omega;
  const std::complex<double> part = (-1.0 - fast * lag) / (slow - fast);
  return time - lag + (part * std::exp(slow * time) + (lag - part) * std::exp(fast * time)).real();
}

TEST(Oscillator, FollowsARampExactlyAtAnyFrameRateAndDamping) {
  for (const double zeta : {1e-3, 0.3, 0.999, 1.001, 5.0}) {
    for (const double dt : {1e-3, 0.03, 1.7}) {
      const auto step = OscillatorStep<float>::over(static_cast<float>(4 * dt), static_cast<float>(zeta));
      Oscillator<float> oscillator;
      for (int frame = 1; frame * dt < 6; ++frame) {
        oscillator = oscillator.following(static_cast<float>(frame * dt), step);
        ASSERT_NEAR(oscillator.position(), ramp_response(4, zeta, frame * dt), 1e-4) << zeta << ' ' << dt;
      }
    }
  }
}

// In the very shortest frames, a change of position is lost to rounding until the rate has grown.
TEST(Oscillator, NeverGainsEnergy) {
  for (const float zeta : {1e-4F, 1.0F, 1e4F}) {
    for (int octave = -60; octave < 120; ++octave) {
      const auto step = OscillatorStep<float>::over(std::exp2(static_cast<float>(octave) / 2), zeta);
      Oscillator<float> oscillator{0, 1, 0};
      for (int frame = 0; frame < 1000; ++frame) oscillator = oscillator.following(0, step);
      ASSERT_LE(std::hypot(oscillator.lead, oscillator.rate), 1.001) << zeta << ' ' << octave;
    }
  }
}

// What is left is the bend's own effect on the load, which is in proportion to the load.
TEST(QuasiStatic, ConvergesToThePhysicsAsTheWindDrops) {
  Tree tree = test::leafy_tree("sapling", 5);
  tree.wood.damping_ratio = 0;
  Played model("quasi_static", tree, {});
  const auto error_at = [&](double speed) {
    const Vec3 wind = speed * Vec3{0.8, 0.6, 0};
    return test::pose_error(model.in(wind.as<float>()), equilibrium(tree, {wind}).pose);
  };
  EXPECT_NEAR(error_at(1) / error_at(0.5), 4, 0.5);
  EXPECT_LT(error_at(0.25), 1e-3);
}

TEST(QuasiStatic, TheTextbookMomentIsLengthTimesMassTimesAcceleration) {
  const Tree pole = bare_tree(rod(2, 0.05, 2));
  Played model("quasi_static", pole, {{"gains", "", {0.5, 0, 0, 0}}}, {.moment = Moment::textbook});
  const double each = 2 * (800 * pi * square(0.05)) * 0.5 * 3;  // N m, for each segment beyond a joint
  const double lower = 2 * each * 0.5 / rigidity(0.05);
  const double upper = each / rigidity(0.05);
  EXPECT_NEAR(model.end_in({3, 0, 0}, 1).x, 2 * lower + upper, 1e-8);
}

TEST(Spring, OnOneJointIsTheDampedOscillator) {
  const Tree pole = bare_tree(rod(4, 0.05, 1));
  const double stiffness = rigidity(0.05) / 2;
  const double omega = std::sqrt(stiffness / (800 * pi * square(0.05) * 4 * 16 / 3));
  const double still = 4 * (1.225 * 0.05 * 4 * 25 * 2) / stiffness;
  for (const double dt : {1.0 / 240, 0.25}) {
    Played model("spring", pole, {{"damping_ratio", "", {0.07}}, {"air_damping", "", {0}}});
    model.in({});
    // The load rises through the first frame, and then stays.
    for (int frame = 1; frame * dt < 3; ++frame) {
      const double part =
          (ramp_response(omega, 0.07, frame * dt) - ramp_response(omega, 0.07, (frame - 1) * dt)) / dt;
      ASSERT_NEAR(model.in({5, 0, 0}, dt).front().end.x, still * part, 1e-4 * still) << frame;
    }
  }
}

TEST(Spring, TheAirDampsItAsItsDragSays) {
  const Tree pole = bare_tree(rod(4, 0.05, 1));
  const double mass = 800 * pi * square(0.05);  // kg/m
  const double omega = std::sqrt(rigidity(0.05) / 2 / (mass * 64 / 3));
  const double zeta = 0.01 + 1.5 * 1.225 * 0.05 * 5 / (2 * omega * mass);
  Played model("spring", pole, {{"damping_ratio", "", {0.01}}});
  const double still = model.in({5, 0, 0}).front().end.x;
  model.in({}, 1e3);
  for (int n = 0; n < 40; ++n) model.in({}, 1e3);
  model.in({5, 0, 0}, 0);
  const double period = 2 * pi / (omega * std::sqrt(1 - square(zeta)));
  EXPECT_NEAR(1 - model.in({5, 0, 0}, period).front().end.x / still, std::exp(-zeta * omega * period), 1e-4);
}

// Dunkerley's sum for a uniform cantilever gives omega^2 = 12 E I / (m L^4), just under the true 12.36.
TEST(Spring, ABranchHasDunkerleysFrequency) {
  const Tree pole = bare_tree(rod(10, 0.1, 100));
  const Stations stations = test::all_stations(pole);
  const double expected = std::sqrt(12 * rigidity(0.1) / (800 * pi * square(0.1) * 1e4));
  EXPECT_NEAR(branch_bodies({pole, stations}, pole.branching).front().angular_frequency, expected,
              1e-3 * expected);
}

}  // namespace
}  // namespace bough
