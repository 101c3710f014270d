// Records and scripts, from the experiment's keys to what probes, trees and cheap models feel.

#include <fmt/format.h>

#include "core/checksum.h"
#include "core/random.h"
#include "sim/config/experiment_file.h"
#include "sim/validation/flow_tools.h"
#include "tests/core/input_error.h"
#include "tests/support/allocations.h"
#include "tests/support/backends.h"
#include "tests/support/files.h"
#include "tests/support/scenes.h"

namespace bough {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using Settings = std::vector<std::string>;

constexpr std::string_view experiment = R"(
[run]
spin_up = 0.5
[wind]
reference_height = 3.0
[fluid]
cell_size = 0.4
size = [12.8, 8.0, 6.4]
[[tree]]
species = "sapling"
[record]
probes = [[-2, 1, 3]]
)";

// In its own mean axes: 3 m/s on average over 2 s, at times backward, and rough from sample to sample.
Vec3 measured(int sample) {
  const double phase = 2 * pi * sample / 40;
  const double jitter = sample % 2 == 0 ? 0.3 : -0.3;
  return {3 + 4 * std::sin(phase) + jitter, 2 * std::cos(phase) - jitter, 0.5 * std::sin(2 * phase)};
}

Vec3 measured_at(double time) {
  const auto before = static_cast<int>(std::floor(20 * time));
  return measured(before) + (20 * time - before) * (measured(before + 1) - measured(before));
}

// 80 samples of that at 20 Hz, by an anemometer that is turned 2 rad from the mean wind.
class Mast {
 public:
  Mast() {
    std::string text = "time (s),u (m/s),v,w\n";
    for (int n = 0; n < 80; ++n) {
      const auto [u, v, w] = Yaw<double>::by(2)(measured(n));
      text += fmt::format("{},{},{},{}\n", n / 20.0, u, v, w);
    }
    file = folder_.write("mast.csv", text);
  }

  Scene scene(Settings settings = {}) const {
    settings.insert(settings.begin(), "wind.file=" + file.string());
    return test::scene_of(experiment, settings);
  }
  std::string refusal(const Settings& settings) const {
    return test::refusal_of([&] { scene(settings); });
  }

  std::filesystem::path file;

 private:
  test::ScratchFolder folder_;
};

// The first probe's largest miss (m/s) at any of the trees' steps.
double probe_error(const Scene& scene, Backend backend, const std::function<Vec3(double)>& expected) {
  Simulation simulation(scene, backend);
  double error = 0;
  for (std::int64_t step = 0; simulation.step() < scene.timing.last_step;) {
    simulation.advance(scene.timing.last_step);
    for (; step <= simulation.step(); ++step) {
      std::array<Vec3f, 1> wind;
      simulation.read_probes(scene.timing.time_at(step), wind);
      const double miss = norm(wind[0].as<double>() - expected(scene.timing.time_at(step)));
      error = flows::worse(error, miss);
    }
  }
  return error;
}

std::vector<Vec3> drag_of(const Scene& scene, Backend backend = Backend::cpu) {
  Simulation simulation(scene, backend, test::every_step_of(scene));
  return test::drags_of(simulation, scene);
}

class Weather : public test::OnEachBackend {};
BOUGH_TEST_ON_EACH_BACKEND(Weather);

TEST_P(Weather, AProbeGivesBackTheRecordTurnedScaledAndShifted) {
  const Settings common{"wind.heading_deg=30", "wind.file_start=1", "wind.scale=1.5", "run.duration=2"};
  const auto expected = [](double time) { return 1.5 * Yaw<double>::by(radians(30))(measured_at(time + 1)); };
  // The solver's spline, three cells wide, rounds the profile off by 0.05 %.
  for (const auto& [coupling, bound] : {std::pair{"off", 2e-6}, {"one_way", 0.01}}) {
    Settings settings = common;
    settings.push_back(fmt::format("fluid.coupling={}", coupling));
    EXPECT_LT(probe_error(Mast().scene(settings), backend(), expected), bound) << coupling;
  }
}

TEST_P(Weather, AProbeGivesBackEachScript) {
  const auto part = [](double time) { return clamp((time - 0.25) / 0.5, 0.0, 1.0); };
  const std::vector<std::pair<std::string, std::function<double(double)>>> shapes{
      {"ramp", part},
      {"step", [](double time) { return time < 0.25 - 1e-9 ? 0 : 1; }},
      {"gust", [&](double time) { return square(std::sin(pi * part(time))); }}};
  for (const auto& script : shapes) {
    for (const std::string coupling : {"off", "one_way"}) {
      const Scene scene =
          test::scene_of(experiment, {"wind.script=" + script.first, "fluid.coupling=" + coupling,
                                      "wind.speed=0", "wind.script_speed=6", "wind.script_start=0.25",
                                      "wind.script_duration=0.5", "run.duration=1", "run.spin_up=0"});
      const auto expected = [&](double time) { return Vec3{6 * script.second(time), 0, 0}; };
      EXPECT_LT(probe_error(scene, backend(), expected), coupling == "off" ? 1e-5 : 0.01) << script.first;
    }
  }
}

TEST_P(Weather, ThroughTheSolverTheTreesFeelTheRecordWithNoLag) {
  const Mast mast;
  const std::vector<Vec3> direct = drag_of(mast.scene({"fluid.coupling=off", "run.duration=2"}));
  EXPECT_LT(test::relative_error(drag_of(mast.scene({"fluid.coupling=one_way", "run.duration=2"}), backend()),
                                 direct),
            0.005);
}

TEST_P(Weather, BackEndsAndThreadCountsAgree) {
  const Scene scene = Mast().scene({"run.duration=2", "wind.turbulence_intensity=0.1"});
  const std::vector<Vec3> drag = drag_of(scene, backend());
  const test::ThreadCount threads(cpu::thread_count() == 3 ? 1 : 3);
  EXPECT_LE(test::relative_error(drag, drag_of(scene)), backend() == Backend::cpu ? 0 : 1e-4);
}

TEST(WeatherOnCpu, CheapModelsReadTheRecordAtTheirOwnHeight) {
  const Scene scene = Mast().scene(
      {"wind.heading_deg=90", "wind.profile=power", "wind.power_exponent=1", "fluid.coupling=off"});
  const Observation observation = observation_for(scene.stands, scene.experiment.record);
  const std::vector<Vec3f>& places = observation.stands[0].stations.places();
  int seen_frames = 0;
  Simulation(scene, Backend::cpu, observation).run_to_end([&](const Observed& seen) {
    if (seen.frame < 0) return;
    ++seen_frames;
    for (std::size_t n = 0; n < places.size(); ++n) {
      const Vec3 expected = places[n].z / 3.0 * Yaw<double>::by(pi / 2)(measured_at(seen.time));
      ASSERT_LT(norm(seen.stands[0].ambient_wind[n].as<double>() - expected), 1e-5) << seen.time;
    }
  });
  EXPECT_EQ(seen_frames, scene.timing.frames);
}

TEST(WeatherOnCpu, AConstantRecordIsASteadyWind) {
  const test::ScratchFolder folder;
  const std::string file = folder.write("still.csv", "time,speed,direction\n0,5,123\n9,5,123\n");
  const Scene steady =
      test::scene_of(experiment, {"wind.speed=5", "wind.turbulence_intensity=0", "run.duration=2"});
  const Scene recorded =
      test::scene_of(experiment, {"wind.file=" + file, "wind.turbulence_intensity=0", "run.duration=2"});
  EXPECT_LT(test::relative_error(drag_of(recorded), drag_of(steady)), 1e-4);
}

TEST(WeatherOnCpu, AStepAllocatesNothing) {
  const Scene scene = Mast().scene();
  Simulation simulation(scene, Backend::cpu);
  simulation.advance(0);
  std::array<Vec3f, 1> wind;
  EXPECT_EQ(test::allocations_during([&] {
              while (simulation.step() < 240) simulation.advance(240);
              simulation.read_probes(2, wind);
            }),
            0);
}

TEST(WeatherKeys, ARecordIsUsedAsMeasuredUnlessScaled) {
  const Mast mast;
  const Scene plain = mast.scene();
  EXPECT_NEAR(plain.air.wind.settings().speed, 3, 1e-12);
  EXPECT_TRUE(plain.air.wind.modes().empty());
  EXPECT_FALSE(mast.scene({"wind.turbulence_intensity=0.1"}).air.wind.modes().empty());
  for (const auto& [settings, factor] :
       std::vector<std::pair<Settings, double>>{{{}, 1},
                                                {{"wind.speed=8"}, 8.0 / 3},
                                                {{"wind.scale=2"}, 2},
                                                {{"wind.speed=6", "wind.scale=2"}, 4}}) {
    const Scene scene = mast.scene(settings);
    EXPECT_NEAR(scene.air.wind.settings().speed, 3 * factor, 1e-12);
    EXPECT_LT(norm(scene.air.wind.velocity({0, 0, 3}, 0.62) - factor * measured_at(0.62)), 1e-9);
  }
}

TEST(WeatherKeys, TheMeanMayBeThatOfTheRunAlone) {
  const Settings backward{"wind.file_start=1.4", "run.duration=0.2", "wind.speed=10"};
  EXPECT_THAT(Mast().scene(backward).warnings, Contains(HasSubstr("wind.mean_over")));
  EXPECT_THAT(Mast().scene(backward).warnings, Contains(HasSubstr("% of the record's")));
  Settings settings = backward;
  settings.emplace_back("wind.mean_over=run");
  const Scene scene = Mast().scene(settings);
  Vec3 mean;
  for (int n = 0; n <= 4; ++n) mean += scene.air.wind.history()->horizontal_at(n / 20.0) / 5.0;
  EXPECT_LT(norm(mean - Vec3{10, 0, 0}), 1e-9);
}

TEST(WeatherKeys, TheSpinUpTakesWhatComesBeforeOrHoldsTheFirstSample) {
  const Mast mast;
  EXPECT_LT(norm(mast.scene().air.wind.time_factor(-0.4) - measured(0)), 1e-9);
  EXPECT_LT(norm(mast.scene({"wind.file_start=2"}).air.wind.time_factor(-0.4) - measured(32)), 1e-9);
}

TEST(WeatherKeys, ARunNeverOutlastsItsRecord) {
  const Mast mast;
  const Scene shortened = mast.scene({"wind.file_start=1"});
  EXPECT_NEAR(shortened.experiment.run.duration, 88 / 30.0, 1e-12);
  EXPECT_THAT(shortened.warnings, Contains(HasSubstr("shortened to 2.93333 s")));
  EXPECT_EQ(mast.scene({"run.duration=4"}).timing.frames, 121);
  EXPECT_THAT(mast.refusal({"run.duration=60"}), AllOf(HasSubstr("mast.csv"), HasSubstr("3.95 s left")));
  EXPECT_THAT(mast.refusal({"wind.file_start=4"}), HasSubstr("leaves no frame"));
  EXPECT_THAT(mast.refusal({"wind.scale=100"}), HasSubstr("the limit is"));
  EXPECT_THAT(mast.refusal({"wind.script=gust"}), HasSubstr("cannot follow both"));
  EXPECT_THAT(mast.refusal({"wind.file=", "wind.scale=2"}), HasSubstr("need a record"));
}

TEST(WeatherKeys, TheResolvedExperimentRepeatsTheRunToTheBit) {
  const Mast mast;
  for (const std::string setting :
       {"wind.file_start=0.3", "wind.scale=1.7", "wind.speed=7", "wind.mean_over=run"}) {
    const Scene scene = mast.scene({setting, "fluid.coupling=off"});
    EXPECT_EQ(drag_of(test::scene_of(experiment_as_toml(scene.experiment))), drag_of(scene)) << setting;
    EXPECT_EQ(scene.inputs.back().checksum, sha256_of(mast.file));
  }
}

}  // namespace
}  // namespace bough
