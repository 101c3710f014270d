#include <gtest/gtest.h>

#include "core/random.h"
#include "sim/config/experiment_file.h"
#include "sim/fit/filter_fit.h"
#include "sim/fit/fitting.h"
#include "sim/fit/modal_fit.h"
#include "sim/fit/sway_shapes.h"
#include "sim/models/mean_pose.h"
#include "sim/models/motion_model.h"
#include "sim/tree/tree.h"
#include "tests/support/allocations.h"
#include "tests/support/models.h"
#include "tests/support/trees.h"

namespace bough {
namespace {

using algebra::Floats;
using test::Played;

// Of a model in place of the physics, in gusts that wander at random.
TrainingData training_from(std::string_view model, const Tree& tree,
                           const std::vector<Parameter>& parameters) {
  TrainingData training{.dt = 0.05, .episodes = std::vector<Episode>(2)};
  const std::vector<int> tips = spread_tips(tree, 50);
  PoseAverage mean(tree.skeleton.size());
  Random random(1);
  for (Episode& episode : training.episodes) {
    Played teacher(model, tree, parameters);
    Vec3 gust;
    episode.lead_in = 1;
    for (int frame = 0; frame < 600; ++frame) {
      gust = 0.9 * gust + Vec3{random.uniform(-1, 1), random.uniform(-1, 1), random.uniform(-1, 1)};
      const Vec3f wind = frame == 0 ? Vec3f{} : (Vec3{6, 0, 0} + gust).as<float>();
      const Pose& pose = teacher.in(wind, training.dt);
      episode.wind.insert(episode.wind.end(), tree.skeleton.size(), wind);
      episode.weather.push_back({6, 0, 0});
      if (frame == 0) continue;
      for (const int tip : tips) episode.tips.push_back(pose[tip].end);
      mean.add(pose);
      if (frame % 10 == 0) training.snapshots.push_back(pose);
    }
  }
  training.bend = {mean.mean(), std::vector<Vec3f>(tree.skeleton.size(), {6, 0, 0}), {6, 0, 0}, tips};
  return training;
}

Fitted fitted_to(const TrainingData& training, std::string_view model, const Tree& tree,
                 const Parameters& given = {}) {
  const Stations stations = test::all_stations(tree);
  return fit_to_frames({*find_model(model), {tree, stations}, given}, training, 1e-3);
}

TEST(Fit, RecoversTheParametersThatMadeTheMotion) {
  const Tree tree = bare_tree(y_tree(false, 0.5));
  const Fitted cross = fitted_to(
      training_from(
          "cross_product", tree,
          {{"gains", "", {0.05, -0.02, 0, 0}}, {"exponent", "", {1.3}}, {"reference_speed", "", {6}}}),
      "cross_product", tree);
  EXPECT_NEAR(cross.parameters["gains"][0], 0.05, 1e-4);
  EXPECT_NEAR(cross.parameters["gains"][1], -0.02, 1e-4);
  EXPECT_NEAR(cross.parameters.number("exponent"), 1.3, 2e-3);

  const Fitted spring =
      fitted_to(training_from("spring", tree,
                              {{"frequency_factor", "", {0.9, 1.2, 1, 1}}, {"damping_ratio", "", {0.15}}}),
                "spring", tree);
  EXPECT_NEAR(spring.parameters["frequency_factor"][0], 0.9, 5e-3);
  EXPECT_LT(spring.scores.number("dynamic_error"), 5e-3);

  const TrainingData painted = training_from("pivot_painter", tree,
                                             {{"max_rotation", "", {0.02, 0.03, 0, 0}},
                                              {"gust_exponent", "", {1.6}},
                                              {"random_rotation_influence", "", {0, 0, 0, 0}}});
  EXPECT_LT(fitted_to(painted, "pivot_painter", tree).scores.number("dynamic_error"), 0.01);
}

TEST(Fit, HoldsWhatTheUserGave) {
  const Tree tree = bare_tree(y_tree(false, 0.5));
  Parameters given;
  given.set({"exponent", "", {1.9}});
  const TrainingData training =
      training_from("cross_product", tree, {{"gains", "", {1e-3, 1e-3, 0, 0}}, {"exponent", "", {1.3}}});
  EXPECT_EQ(fitted_to(training, "cross_product", tree, given).parameters.number("exponent"), 1.9);
}

TEST(Fit, APoleThatLeansALittleHasTwoShapesAtRightAngles) {
  const Tree pole = bare_tree(rod(5, 0.1, 6));
  const TrainingData training = training_from("cross_product", pole, {{"gains", "", {1e-8, 0, 0, 0}}});
  const SwayShapes shapes = shapes_of(training, 16);
  ASSERT_EQ(shapes.sizes.size(), 2);
  EXPECT_TRUE(algebra::gram(shapes.at_tips.transpose()).isIdentity(1e-4));
  // Half way up, the ramp and the arm are both halved.
  EXPECT_NEAR(shapes.whole.col(0).segment<3>(6 * 2 + 3).norm(), 0.25, 1e-4);
}

Floats noise(Eigen::Index rows, Eigen::Index columns, Random& random) {
  Floats values(rows, columns);
  for (float& value : values.reshaped()) value = static_cast<float>(random.uniform(-1.7, 1.7));
  return values;
}

// The first amount is a filtered mix of the inputs, and the second a slow swing that has nothing to do with
// them.
FilterData filter_data() {
  Random random(2);
  FilterData data{.dt = 0.1, .lead_in = 50};
  for (int episode = 0; episode < 4; ++episode) {
    const Floats& inputs = data.inputs.emplace_back(noise(6, 450, random));
    Floats& amounts = data.amounts.emplace_back(2, 400);
    amounts.row(0) = filtered(inputs.row(0) - 0.5F * inputs.row(3), 50, 2 * pi * 0.8 * data.dt, 0.1);
    amounts.row(1) = filtered(noise(1, 450, random), 50, 2 * pi * 0.4 * data.dt, 0.1);
  }
  return data;
}

TEST(FilterFit, TheGradientIsThatOfTheLoss) {
  const FilterData data = filter_data();
  const Filters filters = first_filters(data, 0.6);
  FilterLoss loss(data);
  Filters gradient;
  loss.evaluate(filters, &gradient);
  const auto check = [&](const auto& entry) {
    const auto loss_at = [&](double step) {
      Filters nudged = filters;
      entry(nudged) += step;
      return loss.evaluate(nudged);
    };
    const double slope = (8 * (loss_at(0.005) - loss_at(-0.005)) - (loss_at(0.01) - loss_at(-0.01))) / 0.06;
    // The loss has a float's digits.
    EXPECT_NEAR(entry(gradient), slope, 2e-3 * std::abs(slope) + 1e-4);
  };
  for (const int n : {0, 1}) {
    check([&](Filters& f) -> double& { return f.log_frequency[n]; });
    check([&](Filters& f) -> double& { return f.log_damping[n]; });
    check([&](Filters& f) -> double& { return f.gains(n, 3); });
  }
}

TEST(FilterFit, FindsTheFilterThatIsThereAndDistrustsTheOneThatIsNot) {
  FilterData data = filter_data();
  const Caution caution = cross_validate(data, 0.6);
  EXPECT_EQ(caution.trust[0], 1);
  EXPECT_LT(caution.trust[1], 0.3);

  for (Floats& amounts : data.amounts) amounts = amounts.topRows(1).eval();
  Filters filters = first_filters(data, 0.6);
  refine(data, 200, filters);
  EXPECT_NEAR(std::exp(filters.log_frequency[0]), 0.8, 0.005);
  EXPECT_NEAR(std::exp(filters.log_damping[0]), 0.1, 0.005);
}

TEST(WeatherGrid, BlendsBilinearlyAndRoundTheCircle) {
  const WeatherGrid grid{{4, 8}, {10, 130, 250}};
  const auto weights = [&](double speed, double heading_deg) {
    std::array<double, 6> sums{};
    for (const auto [anchor, weight] :
         grid.blend(Yaw<double>::by(radians(heading_deg))({speed, 0, 0}).as<float>()))
      sums.at(anchor) += std::round(weight * 1e4) / 1e4;
    return sums;
  };
  EXPECT_EQ(weights(5, 40), (std::array<double, 6>{0.5625, 0.1875, 0, 0.1875, 0.0625, 0}));
  EXPECT_EQ(weights(20, -20), (std::array<double, 6>{0, 0, 0, 0.75, 0, 0.25}));
  EXPECT_EQ(weights(1, 130), (std::array<double, 6>{0, 1, 0, 0, 0, 0}));
}

class ModalTest : public testing::Test {
 protected:
  struct Trained {
    FitPlan plan;
    std::vector<Parameter> parameters;
  };

  static const Trained& trained() {
    static const Trained once = [] {
      constexpr std::string_view experiment = R"(
        wind = {profile = "uniform", length_scale = 100.0}
        fluid = {coupling = "off"}
        tree = {species = "pole"}
        compare = {models = ["modal"]}
        fit = {duration = 120.0, speeds = [4, 8], headings_deg = [0, 45], probes = 2}
      )";
      FitPlan plan = plan_fit(parse_experiment(experiment, "test.toml"), Backend::cpu);
      const Fit fit = fit_models(plan, Backend::cpu);
      return Trained{std::move(plan), fit.trees.front().models.front().fitted.parameters.all()};
    }();
    return once;
  }

  const Tree& tree_ = trained().plan.scene.stands.front().tree;
  Played model_{"modal", tree_, trained().parameters};
};

TEST_F(ModalTest, BendsAsTheTreeDoesInAWindThatItNeverSaw) {
  const Vec3f wind = Yaw<float>::by(radians(20))({6, 0, 0});
  EXPECT_LT(test::pose_error(model_.in(wind), Played("quasi_static", tree_, {}).in(wind)), 0.1);
}

TEST_F(ModalTest, ComesToRestInACalm) {
  const float bend = norm(model_.in({8, 0, 0}).back().end);
  for (int frame = 0; frame < 600; ++frame) model_.in({}, 1);
  EXPECT_LT(norm(model_.in({}, 1).back().end), 1e-4 * bend);
}

TEST_F(ModalTest, MovesSmoothlyAsTheWeatherGoesRoundAndRises) {
  const float bend = norm(Played("modal", tree_, trained().parameters).in({8, 0, 0}).back().end);
  Vec3f last = model_.in({1, 0, 0}).back().end;
  for (int frame = 0; frame < 6000; ++frame) {
    const Vec3f wind = Yaw<float>::by(frame * 1e-3)({1 + static_cast<float>(frame) * 1.5e-3F, 0, 0});
    const Vec3f next = model_.in(wind, 1.0 / 30).back().end;
    ASSERT_LT(norm(next - std::exchange(last, next)), 0.02 * bend) << frame;
  }
}

TEST_F(ModalTest, GivesTheSameMotionAtAnyFrameRate) {
  const auto top_after = [&](int rate) {
    Played model("modal", tree_, trained().parameters);
    for (int frame = 0; frame < 3 * rate; ++frame)
      model.in({static_cast<float>(6 + std::sin(2.0 * frame / rate)), 0, 0}, 1.0 / rate, {6, 0, 0});
    return model.in({static_cast<float>(6 + std::sin(6.0)), 0, 0}, 1.0 / rate, {6, 0, 0}).back().end;
  };
  EXPECT_LT(norm(top_after(20) - top_after(1000)), 1e-3 * norm(top_after(1000)));
}

TEST_F(ModalTest, StaysBoundedWhateverItIsToldAndThenRecovers) {
  const Pose settled = model_.in({8, 0, 0});
  constexpr float infinity = std::numeric_limits<float>::infinity();
  constexpr std::array odd{0.0F,  -1.0F,    1e-30F,    1e-6F,
                           0.03F, 7.0F,     -40.0F,    1e4F,
                           1e30F, infinity, -infinity, std::numeric_limits<float>::quiet_NaN()};
  Random random(3);
  const auto any = [&] { return odd[random.below(odd.size())]; };
  for (int frame = 0; frame < 20'000; ++frame) {
    const Vec3f top = model_.in({any(), any(), any()}, any(), {any(), any(), any()}).back().end;
    ASSERT_LT(norm(top), 10 * norm(settled.back().end)) << frame;
  }
  for (int frame = 0; frame < 2000; ++frame) model_.in({8, 0, 0}, 1);
  EXPECT_LT(test::pose_error(model_.in({8, 0, 0}, 1), settled), 1e-3);
}

TEST_F(ModalTest, NoModelAllocatesOnceItIsMade) {
  const auto allocations_of = [](Played& model) {
    model.in({5, 1, 0}, 0.1);
    return test::allocations_during([&] { model.in({9, 5, 0}, 5); });
  };
  EXPECT_EQ(allocations_of(model_), 0);
  for (const char* name : {"cross_product", "pivot_painter", "quasi_static", "spring"}) {
    Played other(name, tree_, {});
    EXPECT_EQ(allocations_of(other), 0) << name;
  }
}

}  // namespace
}  // namespace bough
