// Each vertex shader against the C++ model that is its twin, by transform feedback.

#include <gtest/gtest.h>

#include "render/draw/trees.h"
#include "render/gl/context.h"
#include "render/gl/objects.h"
#include "sim/config/experiment_file.h"
#include "sim/fit/fit.h"
#include "sim/fit/fitting.h"
#include "sim/models/mixture.h"
#include "tests/render/playing.h"

namespace bough::render {
namespace {

constexpr double tolerance = 1e-4;  // of the tree's height

class Twin : public testing::Test {
 protected:
  std::vector<PosedVertex> posed(const TreeGeometry& geometry, const Frame& frame, Body body,
                                 const Footing& footing = {}) {
    PosedStand stand(frame.stands->front());
    const std::optional<ShaderAssets>& shader = frame.shown->shaders.front();
    stand.set_shader(shader ? &*shader : nullptr);
    gl::Table instances;
    instances.fill(std::vector{stand.add(frame.trees.front(), 0, footing, {})}, gl::Use::once);
    stand.upload(frame.trees.front());
    std::vector<std::string> options = stand.options(true);
    options.emplace_back("FED_BACK");
    const gl::Program& program = programs_.use("posed", options, PosedVertex::outputs);
    stand.give_to(program, body, {}, {});
    program.set("instances", instances.texture());

    std::vector<PosedVertex> vertices(geometry.vertices.size());
    gl::Buffer output;
    output.fill<PosedVertex>(vertices, gl::Use::by_the_gpu);
    InstancedMesh::Level(geometry, {})
        .array.feed_back(vertices.size(), 1, output, 0, std::span(vertices).size_bytes());
    gl::finish();
    output.read(std::as_writable_bytes(std::span(vertices)));
    return vertices;
  }

  // At both ends of every segment, at several moments. The tree must move far more than the tolerance.
  void expect_match(Playback& playback, Body body, std::string_view shader) {
    const Tree& tree = playback.source().scene()->stands.front().tree;
    const double height = bounds_of(tree.skeleton).size().z;
    TreeGeometry ends;
    for (int n = 0; n < std::ssize(tree.skeleton); ++n) {
      for (const Vec3& end : {tree.skeleton[n].start, tree.skeleton[n].end}) {
        ends.vertices.push_back({.position = end.as<float>(),
                                 .element = static_cast<float>(tree.branching.branch_of_segment[n]),
                                 .binding = Binding::to(n)});
      }
    }
    const Footing stand{Yaw<double>::by(0.7), {1, -2, 0}};
    double worst = 0;
    double furthest = 0;
    for (int moment = 0; moment < 4; ++moment) {
      playback.go_to(max(playback.time(), 0.0) + 0.4);
      const std::shared_ptr<const Frame> frame = playback.frame();
      if (body == Body::model) {
        ASSERT_EQ(frame->shown->shaders.front().value_or(ShaderAssets{}).shader, shader);
      }
      const std::vector<PosedVertex> vertices = posed(ends, *frame, body, stand);
      const Pose pose = frame->trees.front().pose(tree, 0, body);
      const Placement& copy = frame->stands->front().copies.front();
      for (std::size_t n = 0; n < vertices.size(); ++n) {
        const SegmentPose& own = pose[n / 2];
        const Vec3f offset = n % 2 == 0 ? own.start : own.end;
        const double error = norm(vertices[n].place.as<double>() -
                                  stand(copy.placed((ends.vertices[n].position + offset).as<double>())));
        ASSERT_TRUE(std::isfinite(error));
        worst = max(worst, error / height);
        furthest = max(furthest, norm(offset) / height);
      }
    }
    RecordProperty(std::string(body == Body::model ? playback.model().name : "physics"),
                   testing::PrintToString(worst));
    EXPECT_LT(worst, tolerance) << playback.model().name;
    EXPECT_GT(furthest, 30 * tolerance) << playback.model().name;
  }

 private:
  gl::HeadlessContext context_;
  gl::Target target_{1, 1, 1};
  gl::Programs programs_;
};

// All four levels, in gusts that differ from branch to branch.
Playback oak_in_a_gale() {
  return test::live_in(test::scene_of(R"(
    run = {spin_up = 1.0}
    wind = {speed = 25.0, heading_deg = 35.0}
    fluid = {coupling = "off"}
    tree = {species = "oak"})"));
}

TEST_F(Twin, OfThePhysics) {
  Playback playback = oak_in_a_gale();
  expect_match(playback, Body::physics, "");
}

TEST_F(Twin, OfCrossProduct) {
  Playback playback = oak_in_a_gale();
  expect_match(playback, Body::model, "cross_product");
  playback.set_parameter({"gains", "", {0.2, -0.3, 0.5, 0.9}});
  playback.set_parameter({"exponent", "", {0.7}});
  expect_match(playback, Body::model, "cross_product");
}

TEST_F(Twin, OfPivotPainterWithEitherSourceOfGusts) {
  Playback playback = oak_in_a_gale();
  for (const char* name : {"pivot_painter", "pivot_painter/own_noise"}) {
    playback.choose_model(name);
    expect_match(playback, Body::model, "pivot_painter");
  }
}

TEST_F(Twin, OfPivotPainterWithEveryParameterInPlay) {
  Playback playback = oak_in_a_gale();
  for (const char* name : {"pivot_painter", "pivot_painter/own_noise"}) {
    playback.choose_model(name);
    for (const Parameter& parameter :
         std::vector<Parameter>{{"animate_level", "", {1, 1, 0, 1}},
                                {"max_rotation", "", {0.01, 0.02, 0.03, 0.05}},
                                {"wind_angle_offset", "", {0.3, -0.1, 0, 0.2}},
                                {"dampening_radius_multiplier", "", {1, 0.5, 2, 0.8}},
                                {"random_rotation_influence", "", {0.1, 0.5, 0.2, 0.4}},
                                {"random_rotation_change_rate", "", {20, 50, 10, 30}},
                                {"shelter_dot_product_bias", "", {-1, -2, 1, 0.5}},
                                {"angle_contribution", "", {0.5, 0.1, 0.2, -0.3, 0.7, 0.9}},
                                {"wind_speed", "", {0.4}},
                                {"wind_horizontal_speed", "", {0.1}},
                                {"wind_gust_world_scale", "", {3000}}})
      playback.set_parameter(parameter);
    expect_match(playback, Body::model, "pivot_painter");
  }
}

TEST_F(Twin, OfFittedModelsBetweenTheWindsOfTheirFit) {
  const FitPlan plan = plan_fit(parse_experiment(R"(
    run = {spin_up = 1.0}
    wind = {speed = 9.0, heading_deg = 15.0}
    fluid = {coupling = "off"}
    tree = {species = "sapling"}
    compare = {models = ["modal", "cross_product"]}
    fit = {duration = 10.0, speeds = [6, 12], headings_deg = [0, 45]})",
                                                 "test.toml"),
                                Backend::cpu);
  Scene scene = plan.scene;
  scene.fit = std::make_shared<const Fit>(fit_models(plan, Backend::cpu));
  settle_models(scene);
  Playback playback = test::live_in(scene);
  playback.choose_model("modal");
  expect_match(playback, Body::model, "modal");
  playback.choose_model("cross_product");
  expect_match(playback, Body::model, "cross_product");
  EXPECT_EQ(mixture_shares(playback.frame()->shown->parameters.front()).size(), 4);
}

TEST_F(Twin, OfCopiesThatAreTurnedAndScaled) {
  Playback playback = test::live_in(test::scene_of(R"(
    run = {spin_up = 1.0}
    wind = {speed = 15.0}
    fluid = {coupling = "off"}
    view = {layout = "ghost"}
    tree = {species = "sapling"}
    scatter = {cell_size = 3, bounds = [[0, 0, -1], [6, 6, 1]], scale = [0.7, 0.9], lean_deg = 10})"));
  expect_match(playback, Body::physics, "");
  expect_match(playback, Body::model, "");
}

TEST_F(Twin, OfAModelWithNoShader) {
  Playback playback = test::live({"wind.speed=10", "view.model=spring"});
  expect_match(playback, Body::model, "");
}

TEST_F(Twin, LeavesKeepTheirAreaAndStalksAsTheyFlutter) {
  Playback playback = test::live();
  playback.go_to(1);
  const Tree& tree = playback.source().scene()->stands.front().tree;
  for (const Quality quality : {Quality::low, Quality::medium, Quality::high}) {
    const TreeGeometry geometry = tree_geometry(tree, 1, detail_of(quality));
    Frame frame = *playback.frame();
    const std::vector<PosedVertex> fluttering = posed(geometry, frame, Body::physics);
    for (Flutter& flutter : frame.trees.front().posture.flutter) flutter.amplitude = 0;
    const std::vector<PosedVertex> still = posed(geometry, frame, Body::physics);

    double area = 0;
    double moved = 0;
    const Part& leaves = geometry.parts.back();
    for (const auto& [a, b, c] : std::span(geometry.triangles).subspan(leaves.first / 3)) {
      area +=
          norm(cross(fluttering[b].place - fluttering[a].place, fluttering[c].place - fluttering[a].place)) /
          2;
      ASSERT_LT(norm(fluttering[a].place - still[a].place), 1e-6);
      moved = max<double>(moved, norm(fluttering[b].place - still[b].place));
    }
    EXPECT_NEAR(area / tree.foliage.area, 1, 1e-3);
    EXPECT_GT(moved, 0.05 * tree.foliage.size);
  }
}

}  // namespace
}  // namespace bough::render
