#include <gtest/gtest.h>

#include <algorithm>

#include "sim/fit/tuning.h"
#include "sim/models/branch_shape.h"
#include "sim/models/motion_model.h"
#include "sim/models/pivot_painter.h"
#include "sim/tree/tree.h"
#include "tests/support/models.h"
#include "tests/support/trees.h"

namespace bough {
namespace {

using test::Played;

// A stem 4 m tall, with a branch 1 m long along +y from half way up.
Tree stem_and_branch() {
  return bare_tree(
      {{-1, {}, {0, 0, 2}, 0.1}, {0, {0, 0, 2}, {0, 0, 4}, 0.1}, {0, {0, 0, 2}, {0, 1, 2}, 0.02}});
}

TEST(CrossProduct, APoleTurnsDownwindByGainTimesSpeedToThePower) {
  const Tree pole = bare_tree(rod(10, 0.1, 10));
  Played model("cross_product", pole, {{"gains", "", {0.01, 0, 0, 0}}, {"exponent", "", {1.5}}});
  const double angle = 0.01 * 8;
  EXPECT_LT(norm(model.end_in({0, 4, 0}, 9) - Vec3{0, 10 * std::sin(angle), 10 * (std::cos(angle) - 1)}),
            1e-4);
  EXPECT_NEAR(model.end_in({0, 4, 0}, 4).y, 5 * std::sin(angle / 2), 1e-4);
  EXPECT_EQ(model.end_in({}, 9), Vec3{});
  EXPECT_EQ(model.end_in({0, 0, 4}, 9), Vec3{});
}

TEST(CrossProduct, ABranchAddsItsOwnOffsetToTheStemsOrIsCarriedByIt) {
  const Tree tree = stem_and_branch();
  const std::vector<Parameter> gains{{"gains", "", {0.1, 0.3, 0, 0}}};
  const Vec3 from_stem{2 * std::sin(0.05), 0, 2 * (std::cos(0.05) - 1)};
  const Vec3 own{std::sin(0.3), std::cos(0.3) - 1, 0};
  EXPECT_LT(norm(Played("cross_product", tree, gains).end_in({1, 0, 0}, 2) - (from_stem + own)), 1e-5);

  Played composed("cross_product", tree, gains, {.rotations = Rotations::composed});
  EXPECT_LT(norm(composed.end_in({1, 0, 0}, 2) - (from_stem + rotated(own, {0, 1, 0}, 0.05))), 1e-5);
}

TEST(CrossProduct, WithAllLevelsTheFifthTurnsToo) {
  // At each fork the thin branch leaves at a right angle, and a stout stub carries on.
  Skeleton skeleton{{-1, {}, {0, 0, 1}, 0.1}};
  for (int level = 1, parent = 0; level <= 4; ++level, parent = static_cast<int>(skeleton.size()) - 1) {
    const Cylinder from = skeleton[parent];
    skeleton.push_back({parent, from.end, from.end + from.direction(), from.radius});
    skeleton.push_back(
        {parent, from.end, from.end + (level % 2 == 1 ? Vec3{0, 1, 0} : Vec3{0, 0, 1}), from.radius / 2});
  }
  const Tree tree = bare_tree(skeleton);
  Played all("cross_product", tree, {{"gains", "", {0, 0, 0, 0, 0.2, 0, 0, 0}}}, {.levels = Levels::all});
  EXPECT_NEAR(all.end_in({1, 0, 0}, 8).x, std::sin(0.2), 1e-5);
  EXPECT_EQ(tree.branching.level_of(8), 3);
}

TEST(CrossProduct, TheMomentsAxisAllowsForWhatABranchCarries) {
  const Tree tree = stem_and_branch();
  Played model("cross_product", tree, {{"gains", "", {1e-3, 0, 0, 0}}}, {.axis = TurnAxis::moment});
  // Drag areas of 0.8 at (0, 0, 2) and of 0.04 at (0, 0.5, 2).
  const Vec3 axis = normalized(cross(Vec3{0, 0.04 * 0.5 / 0.84, 2}, Vec3{1, 0, 0}));
  EXPECT_LT(norm(model.end_in({1, 0, 0}, 2) - rotation_offset(Vec3{0, 1, 2}, axis, 0.5e-3)), 1e-8);
}

TEST(CrossProduct, MatchingRecoversTheBendThatItMade) {
  const Tree tree = test::leafy_tree("sapling", 5);
  const Stations stations = test::all_stations(tree);
  Played maker("cross_product", tree, {{"gains", "", {0.1, 0.2, 0.05, 0}}, {"reference_speed", "", {5}}});
  const StaticBend bend{
      maker.in({4, 3, 0}), std::vector<Vec3f>(stations.size(), {4, 3, 0}), {}, spread_tips(tree, 100)};

  const ModelContext context{tree, stations};
  const Parameters none;
  Parameters matched = first_parameters({cross_product_kind, context, none}, bend);
  match_bend({cross_product_kind, context, none}, bend, matched);
  EXPECT_LT(test::pose_error(Played("cross_product", tree, matched.all()).in({4, 3, 0}), bend.pose), 1e-3);
}

TEST(XVector, OfTheBoundingBoxIsTheLongAxisAndOfTheTipIsTheChord) {
  // An L with equal legs is longest along the chord; a hook at the end of a long rod turns only the chord.
  const Tree hooked = bare_tree({{-1, {}, {0, 0, 10}, 0.1}, {0, {0, 0, 10}, {1, 0, 10}, 0.1}});
  const Stations stations = test::all_stations(hooked);
  EXPECT_EQ(branch_spans({hooked, stations}, hooked.branching).front(), (Vec3{1, 0, 10}));
  const Vec3 box =
      branch_spans({hooked, stations, {.xvector = XVector::bounding_box}}, hooked.branching).front();
  const double xx = 1.0 / 3 - 0.25 / 11;
  const double xz = 5 - 0.5 * 60 / 11;
  const double zz = 1000.0 / 3 + 100 - 3600.0 / 11;
  const double tilt = std::atan2(2 * xz, zz - xx) / 2;
  EXPECT_NEAR(std::atan2(box.x, box.z), tilt, 1e-9);
  EXPECT_NEAR(norm(box), std::sin(tilt) + 10 * std::cos(tilt), 1e-9);
}

TEST(PivotPainter, TheShaderGivesTheTestVector) {
  const PainterLevel defaults;
  const PainterElement trunk{{}, {0, 0, 1}, 1000};
  const PainterTurn turn = painter_turn(defaults, trunk, {1, 0, 0}, 0.5F, {0.5F, 0.5F, 0.5F}, 0);
  EXPECT_EQ(turn.axis, (Vec3f{0, 1, 0}));
  EXPECT_NEAR(turn.turns, 0.00254579, 1e-8);
  EXPECT_LT(norm(painter_offset(defaults, trunk, turn, {0, 0, 1000}) - Vec3f{7.998F, 0, -0.032F}), 5e-4);
}

TEST(PivotPainter, ABranchThatPointsDownwindDroopsAndIsSheltered) {
  const PainterTurn turn = painter_turn({}, {{}, {1, 0, 0}, 100}, {1, 0, 0}, 0.5F, {0.5F, 0.5F, 0.5F}, 0.01F);
  EXPECT_LT(norm(cross(turn.axis, Vec3f{1, 0, 0}) - Vec3f{0, 0, -1}), 1e-6);
  EXPECT_NEAR(turn.turns, (0.01 + 0.009174 * 0.5) * 0.25 * 0.444, 1e-9);
}

TEST(PivotPainter, TheModelHasTheShadersDefaultsInMetresAndOurAxes) {
  const Tree pole = bare_tree(rod(10, 0.1, 10));
  Played model("pivot_painter", pole,
               {{"random_rotation_influence", "", {0, 0, 0, 0}}, {"reference_speed", "", {5.05}}});
  EXPECT_LT(norm(model.end_in({5, 0, 0}, 9) - Vec3{0.07998, 0, -0.00032}), 5e-6);
  EXPECT_LT(norm(model.end_in({0, 5, 0}, 9) - Vec3{0, 0.07998, -0.00032}), 5e-6);
  EXPECT_EQ(Played("pivot_painter", pole, {{"animate_level", "", {0, 1, 1, 1}}}).end_in({5, 0, 0}, 9),
            Vec3{});
}

TEST(PivotPainter, AParentsAngleAddsToItsChilds) {
  const Tree tree = stem_and_branch();
  const auto branch_tip = [&](double share) {
    return Played("pivot_painter", tree,
                  {{"random_rotation_influence", "", {0, 0, 0, 0}},
                   {"angle_contribution", "", {share, 0, 0, 0, 0, 0}}})
        .end_in({1, 0, 0}, 2);
  };
  const double own = 0.009174 * 0.505 * 0.555;
  EXPECT_NEAR((branch_tip(1) - branch_tip(0)).x, std::sin(pi * own * 1.555) - std::sin(pi * own), 1e-6);
}

TEST(PivotPainter, OnItsOwnNoiseItIgnoresTheWindsSpeedAndReadsTheTextureAtTheTip) {
  const Tree pole = bare_tree(rod(10, 0.1, 10));
  const std::vector<Parameter> steady{{"random_rotation_influence", "", {0, 0, 0, 0}}};
  for (const float speed : {1.0F, 20.0F}) {
    const double gust = WindNoise::texture().at(0.25 * 1.3, 1.3).gust;
    EXPECT_NEAR(Played("pivot_painter/own_noise", pole, steady).in({speed, 0, 0}, 1.3)[9].end.x,
                10 * std::sin(pi * 0.009174 * gust * 0.555), 1e-6);
  }
}

TEST(PivotPainter, ValuesHaveUnrealsOwnNames) {
  const std::vector<UnrealValue> values = unreal_values(default_parameters(own_noise_kind.specs({})));
  const auto value = [&](std::string_view name) {
    const auto found = std::ranges::find(values, name, &UnrealValue::name);
    return found == values.end() ? -99 : found->value;
  };
  EXPECT_EQ(value("Max Rotation 3"), 0.009174);
  EXPECT_EQ(value("Wind Angle offset 2"), 0);
  EXPECT_EQ(value("Wind 1 Shelter Dot Product Bias "), -1.25);
  EXPECT_EQ(value("Wind Horizontal Speed "), 1);
  EXPECT_EQ(value("Local Wind 4 Speed"), 2);
}

struct Channel {
  double mean = 0, deviation = 0;
  std::vector<double> values;  // less the mean

  explicit Channel(std::size_t channel) {
    for (const WindNoise::Texel& texel : WindNoise::texture().texels())
      values.push_back(texel[channel] / 255.0);
    for (const double value : values) mean += value / static_cast<double>(values.size());
    for (double& value : values) deviation += square(value -= mean) / static_cast<double>(values.size());
    deviation = std::sqrt(deviation);
  }

  double correlation(int right, int down) const {
    constexpr int side = WindNoise::side;
    double sum = 0;
    for (int n = 0; n < side * side; ++n)
      sum += values[n] * values[(n / side + down) % side * side + (n + right) % side];
    return sum / (side * side * square(deviation));
  }
};

TEST(WindNoise, HasTheStatisticsOfUnrealsTextureAndTiles) {
  constexpr std::array deviations{0.110, 0.113, 0.039, 0.107};
  for (std::size_t n = 0; n < deviations.size(); ++n) {
    EXPECT_NEAR(Channel(n).mean, n == 3 ? 0.505 : 0.5, 1e-3);
    EXPECT_NEAR(Channel(n).deviation, deviations[n], 1e-3);
  }
  const Channel alpha(3);
  EXPECT_NEAR(alpha.correlation(30, 0), std::exp(-1), 0.05);
  EXPECT_NEAR(alpha.correlation(0, 30), std::exp(-1), 0.05);
  const WindNoise& noise = WindNoise::texture();
  EXPECT_NEAR(noise.at(3.5 / 256, 7.5 / 256).gust, noise.texels()[7 * 256 + 3][3] / 255.0, 1e-6);
  for (int n = 0; n < 100; ++n)
    EXPECT_NEAR(noise.at(-0.5 / 256, n / 100.0).gust, noise.at(0.5 / 256, n / 100.0).gust, 0.04);
}

}  // namespace
}  // namespace bough
