#include <gmock/gmock.h>

#include <future>

#include "core/error.h"
#include "render/play/recorded_source.h"
#include "render/window/controls.h"
#include "sim/config/experiment_file.h"
#include "sim/dynamics/statics.h"
#include "sim/fit/fit.h"
#include "sim/run/run.h"
#include "tests/render/playing.h"
#include "tests/support/files.h"
#include "tests/support/models.h"

namespace bough::render {
namespace {

using test::live;
using test::live_in;
using test::top_of;

const std::vector<std::string> steady{"wind.turbulence_intensity=0", "fluid.coupling=off",
                                      "tree.damping_ratio=0.3"};

void turn(Playback& playback, const std::function<void(Knobs&)>& change) {
  Knobs knobs = playback.live()->knobs();
  change(knobs);
  playback.live()->turn(knobs);
}

TEST(Playback, ALiveRunAndItsRecordingShowTheSameTreeAndWind) {
  const test::ScratchFolder folder;
  const Scene scene =
      test::scene_of(test::small_experiment, {"record.volume_rate=1000", "wind.heading_deg=30"});
  run_and_record(scene, Backend::cpu, folder.path("run.h5"));
  Playback replay(std::make_unique<RecordedSource>(folder.path("run.h5"), std::span<const std::string>()));
  Playback simulated = live_in(scene);
  for (const double time : {1.5, 0.5}) {
    replay.go_to(time);
    simulated.go_to(time);
    const std::shared_ptr<const Frame> a = replay.frame();
    const std::shared_ptr<const Frame> b = simulated.frame();
    EXPECT_NEAR(a->time, time, 1e-9);
    EXPECT_NEAR(b->time, time, 1e-9);
    EXPECT_LT(test::pose_error(a->trees[0].pose(a->stands->front().tree, 0, Body::physics),
                               b->trees[0].pose(b->stands->front().tree, 0, Body::physics)),
              1e-3);
    EXPECT_NEAR(a->trees[0].posture.flutter.back().phase, b->trees[0].posture.flutter.back().phase, 0.01);
    // The recording's volume may be a step of the air earlier.
    EXPECT_LT(norm(a->air->at({2, 0, 2}) - b->air->at({2, 0, 2})), 0.3);
  }
}

TEST(Playback, ScrubbingGivesTheFrameThatPlayingDoes) {
  const test::ScratchFolder folder;
  run_and_record(test::scene_of(test::small_experiment), Backend::cpu, folder.path("run.h5"));
  Playback replay(
      std::make_unique<RecordedSource>(folder.path("run.h5"), std::vector<std::string>{"view.model=spring"}));
  replay.go_to(1);
  const std::shared_ptr<const Frame> played = replay.frame();
  replay.go_to(100);
  EXPECT_NEAR(replay.time(), 2, 1e-9);
  EXPECT_FALSE(replay.next());
  replay.go_to(1);
  EXPECT_EQ(test::pose_error(replay.frame()->trees[0].model_poses, played->trees[0].model_poses), 0);
  replay.choose_model("cross_product");
  replay.choose_model("spring");
  EXPECT_EQ(test::pose_error(replay.frame()->trees[0].model_poses, played->trees[0].model_poses), 0);
  EXPECT_EQ(replay.frame()->plots.size(), 31);
}

TEST(Playback, ABakeStartsAgainWithThePhysics) {
  Playback playback = live({"run.spin_up=0", "fluid.coupling=off"});
  playback.show_bake(std::make_shared<const Asset>(Asset{"vat"}));
  playback.go_to(1);
  playback.go_to(0);
  const std::vector<Uniform> uniforms = playback.frame()->bake.value_or(BakeFrame()).uniforms;
  EXPECT_THAT(std::ranges::find(uniforms, "time", &Uniform::name)->values, testing::ElementsAre(0.0F));
}

TEST(Knobs, TheTreeSettlesAsTheSavedExperimentHasIt) {
  std::vector<std::string> short_frames = steady;
  short_frames.emplace_back("record.rate=60");
  Playback turned = live(short_frames);
  turned.go_to(1);
  const Vec3 before = top_of(turned);
  turn(turned, [](Knobs& knobs) {
    knobs = {.speed = 7,
             .heading_deg = 90,
             .coupling = Coupling::off,
             .stiffness = 2,
             .damping_ratio = 0.25,
             .leaves = 0.5};
  });
  turned.next();
  EXPECT_LT(norm(top_of(turned) - before), 0.3 * norm(before)) << "it goes on from where it was";
  turned.go_to(15);
  EXPECT_GT(top_of(turned).y, 5 * std::abs(top_of(turned).x));

  const Scene saved = test::scene_of(experiment_as_toml(*turned.frame()->experiment));
  const Tree first = test::scene_of(test::small_experiment).stands.front().tree;
  EXPECT_DOUBLE_EQ(saved.stands[0].tree.wood.youngs_modulus, 2 * first.wood.youngs_modulus);
  EXPECT_DOUBLE_EQ(saved.stands[0].tree.foliage.area, first.foliage.area / 2);
  EXPECT_EQ(saved.stands[0].tree.wood.damping_ratio, 0.25);
  Playback repeated = live_in(saved);
  repeated.go_to(15);
  EXPECT_LT(norm(top_of(repeated) - top_of(turned)), 0.01 * norm(top_of(turned)));
}

TEST(Knobs, TheWakeComesAndGoesWithTheCoupling) {
  Playback playback = live({"wind.turbulence_intensity=0", "fluid.coupling=off"});
  const auto wake_after = [&](Coupling coupling) {
    turn(playback, [&](Knobs& knobs) { knobs.coupling = coupling; });
    playback.go_to(max(playback.time(), 0.0) + 4);
    return norm(playback.frame()->air->at({2, 0, 2}));
  };
  const double free = wake_after(Coupling::off);
  EXPECT_LT(wake_after(Coupling::two_way), 0.9 * free);
  EXPECT_NEAR(wake_after(Coupling::one_way), free, 0.02 * free);
}

TEST(Knobs, ASettingThatIsRefusedChangesNothing) {
  // Another heading would take the tree out of this box.
  const std::vector<std::string> settings{"tree.position=[20, 0, 0]", "fluid.origin=[16, -4, 0]"};
  Playback playback = live(settings);
  const Knobs before = playback.live()->knobs();
  EXPECT_THROW(turn(playback, [](Knobs& knobs) { knobs.heading_deg = 90; }), InputError);
  EXPECT_EQ(playback.live()->knobs(), before);
  Playback untouched = live(settings);
  playback.go_to(0.5);
  untouched.go_to(0.5);
  EXPECT_EQ(top_of(playback), top_of(untouched));
}

TEST(Knobs, AGustDoublesTheWindAndPasses) {
  Playback playback = live(steady);
  playback.go_to(5);
  const Vec3 before = top_of(playback);
  playback.live()->blow_gust();
  double fastest = 0;
  double furthest = 0;
  while (playback.time() < 9 && playback.next()) {
    fastest = max<double>(fastest, norm(playback.frame()->weather));
    furthest = max(furthest, top_of(playback).x);
  }
  EXPECT_NEAR(fastest, 10, 0.05);
  EXPECT_GT(furthest, 1.8 * before.x);
  playback.go_to(20);
  EXPECT_NEAR(top_of(playback).x, before.x, 0.05 * before.x);
}

TEST(Grip, APoleFollowsTheHandAndSwingsBack) {
  Playback playback = live_in(test::scene_of(R"(
    run = {spin_up = 0.0, gravity = 0.0}
    wind = {speed = 0.0}
    fluid = {coupling = "off"}
    tree = {species = "pole", damping_ratio = 0.1})"));
  const Tree& pole = playback.source().scene()->stands.front().tree;
  const Vec3 reach{0.06, -0.08, 0};
  playback.live()->hold(Grip{0, 0, static_cast<int>(pole.skeleton.size()) - 1, reach});
  playback.go_to(10);
  EXPECT_LT(norm(top_of(playback) - reach), 0.02 * norm(reach));
  // At a cantilever's foot the stress is F L r / I.
  const double length = pole.skeleton.back().end.z;
  const double force = playback.frame()->pull_force;
  const double stress = force * length * pole.skeleton[0].radius / pole.skeleton[0].second_moment() / 1e6;
  EXPECT_NEAR(BendingStress(pole).at(0, {}, playback.frame()->trees[0].joint_angles(pole, 0)) / 1e6, stress,
              0.03 * stress);

  playback.live()->hold(std::nullopt);
  double overshoot = 0;
  while (playback.time() < 13 && playback.next()) overshoot = max(overshoot, -dot(top_of(playback), reach));
  EXPECT_GT(overshoot, 0.3 * dot(reach, reach));
}

TEST(Grip, NoBranchCanBePulledSoFarThatItDiverges) {
  Playback playback = live(steady);
  const auto segments = static_cast<int>(segment_count(*playback.frame()->stands));
  for (int segment = 0; segment < segments; segment += segments / 12) {
    playback.live()->hold(Grip{0, 0, segment, {100 * std::cos(segment), 0, 100 * std::sin(segment)}});
    EXPECT_NO_THROW(playback.go_to(playback.time() + 1.5)) << segment;
  }
}

Player::Status at_rest(Player& player) {
  for (;; std::this_thread::yield()) {
    Player::Status status = player.status();
    if (status.is_settled && status.is_paused && !status.bound) return status;
  }
}

TEST(Player, AnswersWhileItsThreadIsBusyAndKeepsOnlyTheLastRequestOfATopic) {
  Player player(std::make_unique<Playback>(live()), 0.5, true, [] {});
  EXPECT_NEAR(at_rest(player).frame->time, 0.5, 1e-9);
  std::promise<void> started;
  std::promise<void> release;
  player.ask("", [&](Playback& /*playback*/) {
    started.set_value();
    release.get_future().wait();
  });
  started.get_future().wait();
  std::vector<int> done;
  for (const int n : {1, 2, 3})
    player.ask("topic", [&done, n](Playback& /*playback*/) { done.push_back(n); });
  player.step(1);
  player.step(1);
  EXPECT_FALSE(player.status().is_settled);
  release.set_value();
  EXPECT_NEAR(at_rest(player).frame->time, 0.5 + 2.0 / 30, 1e-9);
  EXPECT_THAT(done, testing::ElementsAre(3));
}

TEST(Controls, AParameterThatWasMeantForOneModelIsNotGivenToTheNext) {
  Controls controls({std::make_unique<Playback>(live({"view.model=quasi_static"}))}, 0.0, [] {});
  controls.next_model();
  controls.set_parameter({"gains", "1", {7}});
  do controls.receive(false);
  while (!controls.status().is_settled);
  EXPECT_EQ(controls.frame().shown->kind->name, "spring");
  EXPECT_NE(controls.frame().shown->parameters.front()["gains"].front(), 7);
}

TEST(Controls, TheNextColouringAfterPivotsIsTheFirst) {
  Controls controls({std::make_unique<Playback>(live({"view.colour=pivot"}))}, 0.0, [] {});
  press("c", controls);
  EXPECT_EQ(controls.view.colour, ColourBy::natural);
}

TEST(Knobs, AFileOfSeveralPlantsIsSavedAsOneEntryWithWhatWasTurned) {
  const test::ScratchFolder folder;
  const std::filesystem::path file = folder.write(
      "pair.obj", "v 0 0 0\nv .02 0 0\nv 0 .5 0\nv 1 0 0\nv 1.02 0 0\nv 1 .5 .1\nf 1 2 3\nf 4 5 6\n");
  const Experiment written = read_experiment(
      file, std::vector<std::string>{"tree.sway=2", "tree.youngs_modulus=8e9", "fluid.coupling=off"});
  const Scene first = make_scene(written);
  ASSERT_EQ(first.stands.size(), 2);
  Knobs knobs = knobs_of(first.experiment, first.stands);
  knobs.stiffness = 0.5;
  knobs.tempo = 3;
  const Experiment saved = with_changes(written, first.experiment, with_knobs(first, written.fluid, knobs));
  ASSERT_EQ(saved.trees.size(), 1);
  const TreeSection& tree = saved.trees.front();
  EXPECT_FALSE(tree.index);
  EXPECT_DOUBLE_EQ(tree.wood.youngs_modulus, 4e9);
  EXPECT_EQ(std::pair(tree.sway, tree.tempo), std::pair(2.0, 3.0));
}

TEST(Player, PausesAndSaysWhyWhenTheSolverFails) {
  Player player(std::make_unique<Playback>(live()), 0, false, [] {});
  player.ask("", [](Playback& /*playback*/) { throw Divergence("it blew up"); });
  Player::Status status;
  while (status.trouble.empty()) status = player.status();
  EXPECT_EQ(status.trouble, "it blew up");
  EXPECT_TRUE(status.is_paused);
}

}  // namespace
}  // namespace bough::render
