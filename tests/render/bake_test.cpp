// Each bake is written, read back, and posed by the shader in its folder.

#include <gtest/gtest.h>

#include "bake/bakes.h"
#include "bake/files/bake_folder.h"
#include "bake/motion/baked_motion.h"
#include "core/random.h"
#include "render/draw/posed_bake.h"
#include "render/gl/context.h"
#include "render/gl/objects.h"
#include "sim/config/experiment_file.h"
#include "sim/fit/fit.h"
#include "sim/fit/fitting.h"
#include "sim/scene/steady_load.h"
#include "tests/render/playing.h"
#include "tests/support/files.h"

namespace bough::render {
namespace {

class FromFiles : public testing::Test {
 protected:
  Experiment experiment(std::vector<std::string> settings) const {
    settings.insert(settings.begin(), {"fluid.coupling=off", "bake.leaves=0", "record.tips=16",
                                       "wind.heading_deg=20", "tree.position=[3, 4, 0]"});
    return read_experiment(folder.write("ash.toml", test::small_experiment), settings);
  }

  // The same, with a fit of that model in four winds, for the tree as it stood before it was turned.
  Experiment fitted(const std::string& model) const {
    const std::string models = "compare.models=" + model;
    const FitPlan plan = plan_fit(
        experiment({models, "fit.duration=8", "fit.speeds=4,8", "fit.headings_deg=0,90"}), Backend::cpu);
    write_fit({folder.path("ash.fit"), true}, plan.scene.experiment, plan.scene.inputs,
              fit_models(plan, Backend::cpu));
    return experiment({models, "compare.fit=" + folder.path("ash.fit").string(), "tree.yaw_deg=-25"});
  }

  std::shared_ptr<Asset> baked(std::string_view kind, Experiment given) {
    BakeJob job{std::move(given)};
    job.begin = [](const std::string& /*work*/) { return [](double /*done*/) {}; };
    const Asset asset = bake(bake_kind_named(kind), job);
    for (const auto& [name, value] : asset.facts) {
      if (const auto* number = std::get_if<double>(&value)) stated[name] = *number;
    }
    write_bake({folder.path(kind), true}, asset, job);
    return std::make_shared<Asset>(read_bake(folder.path(kind)));
  }

  // m, of each vertex.
  static std::vector<Vec3> offsets(const BakeFrame& frame, double blend_time = 1) {
    PosedBake posed(*frame.asset, {});
    return offsets(posed, frame, blend_time);
  }

  static std::vector<Vec3> offsets(PosedBake& posed, const BakeFrame& frame, double blend_time) {
    posed.pose(frame, {}, {.blend_time = blend_time});
    gl::finish();
    std::vector<Vec3> moved;
    for (const PosedVertex& vertex : posed.read())
      moved.push_back(vertex.place.as<double>() - frame.asset->surface.positions[moved.size()]);
    return moved;
  }

  // In a steady wind (m/s), with the plant at a place (cm) in the game's world.
  std::vector<Vec3> offsets_at(const std::shared_ptr<Asset>& asset, double time, const Vec3& wind,
                               const Vec3f& place = {}) {
    BakedMotion motion(asset);
    const std::vector<Vec3f> winds(motion.probes().size(), wind.as<float>());
    motion.advance({.time = time, .wind = winds, .weather = wind.as<float>()});
    BakeFrame frame{asset, motion.uniforms(), motion.joints()};
    frame.uniforms.push_back({"object_position", {place.x, place.y, place.z}});
    return offsets(posed_.try_emplace(asset, *asset, Stands()).first->second, frame, 1);
  }

  // Of its triangles' first sides, by their lengths.
  static double mean_stretch(const Surface& surface, std::span<const Vec3> moved) {
    double change = 0;
    double length = 0;
    for (const auto& [a, b, c] : surface.triangles) {
      const Vec3 side = surface.positions[b] - surface.positions[a];
      change += std::abs(norm(side + moved[b] - moved[a]) - norm(side));
      length += norm(side);
    }
    return change / length;
  }

  // Its vertices become the far ends of the tree's segments.
  static void keep_ends(const Tree& tree, const std::function<Uv(int)>& lookup_of, Asset& asset) {
    asset.surface = {.uv_sets = {{}, {}}};
    for (int n = 0; n < std::ssize(tree.skeleton); ++n) {
      asset.surface.positions.push_back(tree.skeleton[n].end);
      asset.surface.uv_sets[1].push_back(lookup_of(n));
    }
    asset.surface.pad_attributes();
  }

  // cm: the furthest apart that the bake and the model are, and the furthest that the model moves.
  static std::pair<double, double> against_model(Playback& playback) {
    const std::shared_ptr<const Frame> frame = playback.frame();
    const std::vector<Vec3> moved = offsets(frame->bake.value_or(BakeFrame()));
    std::pair<double, double> furthest;
    for (std::size_t n = 0; n < moved.size(); ++n) {
      const Vec3 wanted = frame->trees.front().model_poses[n].end.as<double>();
      furthest = {max(furthest.first, 100 * norm(moved[n] - wanted)),
                  max(furthest.second, 100 * norm(wanted))};
    }
    return furthest;
  }

  test::ScratchFolder folder;
  std::map<std::string, double> stated;

 private:
  gl::HeadlessContext context_;
  gl::Target target_{1, 1, 1};
  std::map<std::shared_ptr<Asset>, PosedBake> posed_;
};

TEST_F(FromFiles, PivotPainterIsItsModelWithinTheStatedRounding) {
  const Scene scene = make_scene(fitted("pivot_painter"));
  const std::shared_ptr<Asset> asset = baked("pivot-painter", scene.experiment);
  const FloatTexture& axes = asset->textures.front().texture;
  const Tree& tree = scene.stands.front().tree;
  keep_ends(
      tree, [&](int n) { return texel_centre(tree.branching.branch_of_segment[n], axes.width, axes.height); },
      *asset);
  Playback playback = test::live_in(scene);
  playback.choose_model("pivot_painter/own_noise");
  playback.show_bake(asset);
  for (const double time : {0.0, 0.9, 1.7}) {
    playback.go_to(time);
    const auto [apart, furthest] = against_model(playback);
    EXPECT_LT(apart, stated["error/motion_largest_cm"]);
    EXPECT_GT(furthest, 5 * apart);
  }
}

TEST_F(FromFiles, ModalFollowsItsModelThroughChangingWeatherWithinTheStatedRounding) {
  Experiment changing = fitted("modal");
  const std::shared_ptr<Asset> asset = baked("modal", changing);
  changing.wind.settings.speed = 2;
  changing.wind.script = Script::ramp;
  changing.wind.script_speed = 12;
  changing.wind.script_start = 0;
  changing.wind.script_duration = 6;
  const Scene scene = make_scene(changing);
  keep_ends(
      scene.stands.front().tree, [](int n) { return texel_centre(n, lookup_side, lookup_side); }, *asset);
  Playback playback = test::live_in(scene);
  playback.show_bake(asset);
  double furthest = 0;
  for (int second = 0; second < 9; ++second) {
    playback.go_to(second);
    const auto [apart, own] = against_model(playback);
    EXPECT_LT(apart, stated["error/rounding_cm"] + 0.002 * own) << second;
    furthest = max(furthest, own);
  }
  EXPECT_GT(furthest, 100 * stated["error/rounding_cm"]);
}

TEST_F(FromFiles, TheRuntimeAndItsShaderBendTheMeshAsThePhysicsDoes) {
  const Experiment settings =
      experiment({"articulated.bones=6", "wind.turbulence_intensity=0", "wind.speed=4"});
  const std::shared_ptr<Asset> asset = baked("articulated", settings);
  Playback playback = test::live_in(make_scene(settings));
  playback.show_bake(asset);
  playback.go_to(6);
  const std::shared_ptr<const Frame> frame = playback.frame();
  const Tree& tree = frame->stands->front().tree;
  const auto pose = frame->trees.front().pose(tree, 0, Body::physics);
  const auto error_of = [&](const BakeFrame& shown) {
    const std::vector<Vec3> moved = offsets(shown);
    const std::vector<Vec3>& rest = asset->surface.positions;
    std::vector<Vec3> got;
    std::vector<Vec3> wanted;
    for (const int tip : spread_tips(tree, 40)) {
      const auto apart = [&](const Vec3& vertex) { return norm(vertex - tree.skeleton[tip].end); };
      got.push_back(moved[std::ranges::min_element(rest, {}, apart) - rest.begin()]);
      wanted.push_back(pose[tip].end.as<double>());
    }
    return test::relative_error(got, wanted);
  };
  BakeFrame shown = frame->bake.value_or(BakeFrame());
  const double with_twigs = error_of(shown);
  EXPECT_LT(with_twigs, 0.08);
  std::ranges::fill(shown.bends, Rgba{});
  EXPECT_GT(error_of(shown), 2 * with_twigs);
}

TEST_F(FromFiles, TheLoopsPlayThePhysicsAgainAndAgain) {
  for (const char* kind : {"vat", "skeleton"}) {
    const Experiment settings = experiment({"bake.duration=2", "bake.bones=1000"});
    const std::shared_ptr<Asset> asset = baked(kind, settings);
    Playback playback = test::live_in(make_scene(settings));
    playback.show_bake(asset);
    playback.go_to(1.5);
    const std::shared_ptr<const Frame> frame = playback.frame();
    const std::vector<Vec3> moved = offsets(frame->bake.value_or(BakeFrame()));
    const std::vector<Vec3>& rest = asset->surface.positions;
    const Tree& tree = frame->stands->front().tree;
    const auto highest =
        std::ranges::max_element(tree.skeleton, {}, [](const Cylinder& c) { return c.end.z; });
    const Vec3 top =
        frame->trees.front().pose(tree, 0, Body::physics)[highest - tree.skeleton.begin()].end.as<double>();
    EXPECT_LT(norm(moved[std::ranges::max_element(rest, {}, &Vec3::z) - rest.begin()] - top),
              0.01 * norm(top))
        << kind;
    playback.go_to(5.5);
    EXPECT_LT(test::relative_error(offsets(playback.frame()->bake.value_or(BakeFrame())), moved), 1e-3)
        << kind;
  }
}

TEST_F(FromFiles, BlendTimeTakesAMorphFromRestToTheSecondMesh) {
  BakeJob job{read_experiment(folder.write("a.obj", "v 0 0 0\nv 1 0 0\nv 0 2 0\nf 1 2 3\n")),
              folder.write("b.obj", "v 0 0 0\nv 1 0 0\nv 0.4 1.9 0.2\nf 1 2 3\n")};
  job.experiment.trees.front().reading.up_axis = UpAxis::y;
  write_bake({folder.path("out")}, bake(bake_kind_named("morph"), job), job);
  const BakeFrame frame{std::make_shared<const Asset>(read_bake(folder.path("out")))};
  for (const double blend_time : {0.0, 0.5, 1.0})
    EXPECT_LT(norm(offsets(frame, blend_time)[2] - blend_time * Vec3{0.4, -0.2, -0.1}),
              0.4 * std::sqrt(3.0) / 255);
}

TEST_F(FromFiles, EachBladeBendsDownwindAboutItsOwnBase) {
  const auto tuft = folder.write(
      "tuft.obj",
      "v 1 0 2\nv 1 0 2.02\nv 1 0.5 2.01\nv -1 0 0\nv -1 0 0.02\nv -1 0.3 0.01\nf 1 2 3\nf 4 5 6\n");
  BakedMotion motion(baked(
      "grass",
      read_experiment(tuft, std::vector<std::string>{"bake.fit=false", "wind.turbulence_intensity=0"})));
  motion.advance({.weather = {0, 8, 0}});
  const std::vector<Vec3> moved = offsets({motion.asset(), motion.uniforms()});
  for (std::size_t n = 0; n < moved.size(); ++n) {
    const double height = motion.asset()->surface.positions[n].z;
    // The end of an arc of that length, which turns by twice its chord's angle.
    const double turn = 2 * std::tanh(radians(20));
    EXPECT_LT(norm(moved[n] - height * Vec3{0, (1 - std::cos(turn)) / turn, std::sin(turn) / turn - 1}), 1e-3)
        << n;
  }
}

TEST_F(FromFiles, EachKindBendsAsThePhysicsDoesFromCalmToStormAndKeepsItsLength) {
  const std::vector<std::string> settings{"fit.duration=20", "wind.length_scale=3", "bake.duration=6"};
  const Scene scene = make_scene(experiment(settings));
  const Tree& tree = scene.stands.front().tree;
  const auto top = std::ranges::max_element(tree.skeleton, {}, [](const Cylinder& c) { return c.end.z; });
  for (const char* kind : {"pivot-painter", "morph", "vat"}) {
    const std::shared_ptr<Asset> asset = baked(kind, scene.experiment);
    const std::vector<Vec3>& rest = asset->surface.positions;
    const auto highest = std::ranges::max_element(rest, {}, &Vec3::z) - rest.begin();
    for (const double speed : {0.0, 2.0, 10.0, 22.0}) {
      WindSection wind = scene.experiment.wind;
      wind.settings.speed = speed;
      constexpr int moments = 40;
      Vec3 mean;
      double stretch = 0;
      for (int moment = 0; moment < moments; ++moment) {
        const std::vector<Vec3> moved = offsets_at(asset, 2.93 * moment, wind.mean());
        mean += moved[highest] / moments;
        stretch = max(stretch, mean_stretch(asset->surface, moved));
      }
      const double wanted =
          norm(equilibrium(tree, steady_load(wind, tree, {})).pose[top - tree.skeleton.begin()].end);
      EXPECT_NEAR(norm(mean), wanted, 0.3 * wanted + 1e-6) << kind << " in " << speed;
      EXPECT_LT(stretch, 0.1) << kind << " in " << speed;
    }
  }
}

TEST_F(FromFiles, LeavesFlutterInEveryKindAsWidelyAsInThePhysics) {
  // The flutter of a leaf that is no larger than the tree's own, on wood that does not move.
  const auto file = folder.write("twig.obj",
                                 "usemtl bark\nv 0 0 0\nv .02 0 0\nv 0 0 .02\nv 0 2 0\nv .02 2 0\nv 0 2 .02\n"
                                 "f 1 4 5 2\nf 2 5 6 3\nf 3 6 4 1\nusemtl leaves\n"
                                 "v .02 2 -.02\nv .08 2 -.02\nv .08 2 .02\nv .02 2 .02\nf 7 8 9 10\n");
  const std::vector<std::string> settings{"tree.sway_by_level=0", "tree.least_sway=0", "wind.profile=uniform",
                                          "tree.up_axis=y",       "fit.duration=2",    "bake.duration=0.5"};
  double noise = 0;
  for (int n = 0; n < 4096; ++n) noise += square(smooth_noise(0, n / 16.0)) / 4096;
  for (const BakeKind& kind : bake_kinds()) {
    const std::shared_ptr<Asset> asset = baked(kind.name, read_experiment(file, settings));
    const std::vector<Vec3>& rest = asset->surface.positions;
    const auto corner = [&](double y) {
      return std::ranges::min_element(rest, {}, [&](const Vec3& p) { return norm(p - Vec3{0.08, y, 2}); }) -
             rest.begin();
    };
    for (const float speed : {0.0F, 2.0F, 15.0F}) {
      constexpr int moments = 200;
      double twist = 0;
      for (int moment = 0; moment < moments; ++moment) {
        const std::vector<Vec3> moved = offsets_at(asset, 0.377 * moment, {speed, 0, 0});
        twist += square((moved[corner(0.02)] - moved[corner(-0.02)]).z / 0.04) / moments;
      }
      const double wanted = flutter_amplitude(leaf_response({}), speed) * std::sqrt(noise);
      EXPECT_NEAR(std::sqrt(twist), wanted, 0.2 * wanted + 1e-3) << kind.name << " in " << speed;
    }
  }
}

TEST_F(FromFiles, APlantThatIsMovedOrTurnedALittleChangesALittle) {
  const Vec3 wind{8, 0, 0};
  const std::shared_ptr<Asset> grass = baked("grass", experiment({"wind.turbulence_intensity=0.3"}));
  // With Unreal's defaults, its noise is a centimetre across.
  const std::shared_ptr<Asset> tree = baked("pivot-painter", experiment({"bake.fit=false"}));
  const auto turned = Yaw<double>::by(radians(1));
  for (const double time : {0.3, 5.1, 9.7}) {
    const std::vector<Vec3> here = offsets_at(grass, time, wind, {700, 300, 0});
    EXPECT_LT(test::relative_error(offsets_at(grass, time, wind, {702, 301, 0}), here), 0.03);
    EXPECT_GT(test::relative_error(offsets_at(grass, time, wind, {1500, 900, 0}), here), 0.03);
    EXPECT_LT(test::relative_error(offsets_at(tree, time, turned(wind)), offsets_at(tree, time, wind)), 0.05);
  }
}

}  // namespace
}  // namespace bough::render
