#include "sim/models/score.h"

#include <gtest/gtest.h>

#include "tests/support/trees.h"

namespace bough {
namespace {

constexpr double frame_time = 0.05;
constexpr int frame_count = 4000;

// Of one tip that moves along x.
template <class Reference, class Model>
Score score_of(const Reference& reference, const Model& model) {
  Scorer scorer({0}, frame_count, frame_time);
  for (int frame = 0; frame < frame_count; ++frame) {
    const Vec3f d{static_cast<float>(reference(frame * frame_time)), 0, 0};
    const Vec3f m{static_cast<float>(model(frame * frame_time)), 0, 0};
    scorer.add_frame({&d, 1}, {&m, 1});
  }
  return scorer.score();
}

double sine(double frequency, double time) { return std::sin(2 * pi * frequency * time); }

TEST(Score, MatchesTheClosedFormForSines) {
  const Score score =
      score_of([](double t) { return 3 + 2 * sine(0.7, t); }, [](double t) { return 4 + sine(0.7, t); });
  EXPECT_NEAR(score.error.value(), std::sqrt(1.5 / 11), 1e-6);
  EXPECT_NEAR(score.dynamic_error.value(), 0.5, 1e-6);
  EXPECT_NEAR(score.bend_error.value(), 1.0 / 3, 1e-6);
  EXPECT_NEAR(score.amplitude_ratio.value(), 0.5, 1e-6);
  EXPECT_NEAR(score.spectral_distance.value(), 0.5, 1e-6);
  EXPECT_NEAR(score.error_metres, std::sqrt(1.5), 1e-6);
  EXPECT_NEAR(score.sway, std::sqrt(2), 1e-6);
  EXPECT_NEAR(score.peak_frequency.value(), 0.7, 1e-3);
}

TEST(Score, ADelayShowsAsLagButNotInTheSpectrum) {
  const auto sway = [](double t) { return sine(0.31, t) + 0.6 * sine(0.83, t) + 0.3 * sine(1.9, t); };
  for (const double delay : {-0.37, 0.0, 0.02, 1.1}) {
    const Score score = score_of(sway, [&](double t) { return sway(t - delay); });
    EXPECT_NEAR(score.lag.value(), delay, 3e-3);
    EXPECT_LT(score.spectral_distance.value(), 0.01);
  }
}

TEST(Score, SwayAtAnotherFrequencyIsAsFarOffAsUnrelatedMotion) {
  const Score score = score_of([](double t) { return sine(0.5, t); }, [](double t) { return sine(2, t); });
  EXPECT_NEAR(score.spectral_distance.value(), std::sqrt(2), 1e-3);
  EXPECT_NEAR(score.reference_peak_frequency.value(), 0.5, 1e-3);
  EXPECT_NEAR(score.peak_frequency.value(), 2, 1e-3);
}

TEST(Score, AStillTreeHasNoRatiosAndAStillModelNoLag) {
  const auto still = [](double) { return 0.0; };
  const Score calm = score_of(still, still);
  EXPECT_FALSE(calm.error || calm.dynamic_error || calm.spectral_distance || calm.peak_frequency);
  const Score mean = score_of([](double t) { return sine(1, t); }, [](double) { return 0.1; });
  EXPECT_NEAR(mean.dynamic_error.value(), 1, 1e-6);
  EXPECT_NEAR(mean.spectral_distance.value(), 1, 1e-12);
  EXPECT_FALSE(mean.lag || mean.peak_frequency);
}

TEST(Score, EachLevelHasOnlyItsOwnTips) {
  Scorer scorer({0, 2, 2}, 1, frame_time);
  scorer.add_frame(std::vector<Vec3f>{{1, 0, 0}, {2, 0, 0}, {0, 2, 0}},
                   std::vector<Vec3f>{{1, 0, 0}, {1, 0, 0}, {0, 1, 0}});
  EXPECT_EQ(scorer.score(0).error, 0);
  EXPECT_FALSE(scorer.score(1).error);
  EXPECT_EQ(scorer.score(2).error, 0.5);
  EXPECT_EQ(scorer.score(2).tips, 2);
  EXPECT_NEAR(scorer.score().error.value(), std::sqrt(2.0 / 9), 1e-12);
}

TEST(BranchScore, GivesTheAngleBetweenAxesAndTheStretch) {
  const Tree pole = bare_tree(rod(4, 0.1, 1));
  BranchScorer scorer(pole);
  for (const float swing : {-1.0F, 1.0F}) {
    const Pose reference{{{}, {0.003F + 0.001F * swing, 0, 0}}};
    const Pose model{{{}, {3, swing, 0}}};
    scorer.add_frame(&reference, model);
  }
  const BranchScore score = scorer.score(0);
  EXPECT_NEAR(score.axis_angle_deg.value(), std::atan(1.0 / 3) * 180 / pi, 1e-4);
  EXPECT_NEAR(score.dynamic_axis_angle_deg.value(), 90, 1e-4);
  EXPECT_NEAR(score.stretch.value(), std::sqrt(26.0) / 4 - 1, 1e-6);
  EXPECT_FALSE(scorer.score(1).stretch);
}

}  // namespace
}  // namespace bough
