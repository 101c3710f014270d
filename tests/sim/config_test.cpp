#include <fmt/core.h>

#include "core/random.h"
#include "sim/config/experiment_file.h"
#include "sim/config/keys.h"
#include "sim/fit/fit.h"
#include "tests/core/input_error.h"
#include "tests/support/files.h"
#include "tests/support/scenes.h"

namespace bough {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Experiment parsed(std::string_view text, const std::vector<std::string>& settings = {}) {
  return parse_experiment(text, "trials/test.toml", settings);
}

std::string config_refusal(std::string_view text, const std::vector<std::string>& settings = {}) {
  return test::refusal_of([&] { make_scene(parsed(text, settings)); });
}

TEST(Config, EveryKeyOfAFileTakesAWindowsPath) {
  const Experiment experiment = parsed(R"([terrain]
heightmap = "maps\terrain.asc"
[[scatter]]
stem_map = "plots\north.csv"
density_image = "maps\density.png")");
  EXPECT_EQ(experiment.terrain.heightmap, "trials/maps/terrain.asc");
  EXPECT_EQ(experiment.scatters.front().stem_map, "trials/plots/north.csv");
  EXPECT_EQ(experiment.scatters.front().density_image, "trials/maps/density.png");
}

TEST(Config, SettingsOverrideTheFileWhichOverridesTheSpecies) {
  const Experiment experiment =
      parsed("[[tree]]\nspecies = 'oak'\ndensity = 700\n[[tree]]\nfile = 'scan.csv'\ndamping_ratio = 0.1",
             {"tree.damping_ratio=.02", "wind.profile=Power", "compare.models=mean_pose"});
  ASSERT_EQ(experiment.trees.size(), 2);
  const auto& [oak, scan] = std::tie(experiment.trees[0], experiment.trees[1]);
  EXPECT_EQ(oak.wood.youngs_modulus, 10.5e9);
  EXPECT_EQ(oak.wood.density, 700);
  EXPECT_EQ(oak.wood.damping_ratio, 0.02);
  EXPECT_EQ(scan.wood.damping_ratio, 0.02);
  EXPECT_EQ(scan.name, "tree1");
  EXPECT_EQ(scan.file, "trials/scan.csv");
  EXPECT_FALSE(scan.leaf_area_index);
  EXPECT_EQ(scan.leaf_area_per_basal_area, 0);
  EXPECT_EQ(experiment.wind.settings.profile, Profile::power);
  EXPECT_EQ(experiment.compare.models, std::vector<std::string>{"mean_pose"});
}

TEST(Config, AnErrorNamesTheFileTheLineTheCauseAndTheMend) {
  EXPECT_THAT(
      config_refusal("\n[wind]\nsped = 3"),
      AllOf(HasSubstr("test.toml, line 3"), HasSubstr("\"sped\""), HasSubstr("Did you mean \"speed\"")));
  EXPECT_THAT(config_refusal("[wnid]\nspeed = 3"), HasSubstr("Did you mean \"wind\""));
  EXPECT_THAT(config_refusal("[run]\nspeed = 3"), HasSubstr("Did you mean wind.speed"));
  EXPECT_THAT(config_refusal("[wind]\nspeed = -3"),
              AllOf(HasSubstr("line 2"), HasSubstr("from 0 to 120 m/s")));
  EXPECT_THAT(config_refusal("[wind]\nspeed = nan"), HasSubstr("wind.speed is nan"));
  EXPECT_THAT(config_refusal("[wind]\nspeed = '3'"), HasSubstr("must be a number"));
  EXPECT_THAT(config_refusal("[wind]\nspeed = 3,5"), HasSubstr("decimals need a point"));
  EXPECT_THAT(config_refusal("[fluid]\ncoupling = 'twoway'"), HasSubstr("Did you mean \"two_way\""));
  EXPECT_THAT(config_refusal("[run]\nseed = 1.5"), HasSubstr("a whole number"));
  EXPECT_THAT(config_refusal("format = 2"), HasSubstr("a later Bough"));
  EXPECT_THAT(config_refusal("[[tree]]\nname = 'a'\n[[tree]]\nname = 'a'"),
              HasSubstr("two trees are named \"a\""));
  EXPECT_THAT(config_refusal("[[tree]]\nname = 'a/b'"), HasSubstr("no slash"));
  EXPECT_THAT(config_refusal("", {"wind.speed"}), HasSubstr("section.key=value"));
  EXPECT_THAT(config_refusal("", {"wind.speed=fast"}), HasSubstr("--set wind.speed must be a number"));
}

TEST(Config, WhatCannotRunIsRefused) {
  EXPECT_THAT(config_refusal("[[tree]]\nfile = 'absent.csv'"), HasSubstr("trials/absent.csv"));
  EXPECT_THAT(config_refusal(test::small_experiment, {"tree.height=9"}), HasSubstr("is outside the box"));
  EXPECT_THAT(config_refusal(test::small_experiment, {"tree.position=0,0,-1"}),
              HasSubstr("under the ground"));
  EXPECT_THAT(config_refusal(test::small_experiment, {"record.probes=0,0,50"}),
              HasSubstr("the probe at [0, 0, 50]"));
  EXPECT_THAT(config_refusal(test::small_experiment, {"fluid.cell_size=1e-4"}), HasSubstr("GB of memory"));
  EXPECT_THAT(config_refusal(test::small_experiment, {"fluid.cell_size=5"}), HasSubstr("under 4 cells"));
}

TEST(Config, EveryNumberSurvivesWritingAndReading) {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    Random random(seed);
    Experiment experiment = specimen_experiment();
    experiment.scatters[0] = {.name = "meadow", .grass = true};
    experiment.record.stand_tips = experiment.record.stand_wind_points = 5;
    experiment.trees[0].name = "\"é\\ #'";
    experiment.trees[0].file = "/scans/a \"b\"\n.csv";
    for (const Section& section : sections_of(experiment)) {
      for (const Key& key : section.keys) {
        const double value = random.uniform(key.range.low, key.range.high);
        if (const auto* number = std::get_if<double*>(&key.target)) **number = value;
        if (const auto* optional = std::get_if<std::optional<double>*>(&key.target)) **optional = value;
        if (const auto* point = std::get_if<Vec3*>(&key.target)) **point = {value, value, value};
      }
    }
    const std::string text = experiment_as_toml(experiment);
    const Experiment read = parsed(text);
    EXPECT_EQ(experiment_as_toml(read), text);
    EXPECT_EQ(read.wind.settings.speed, experiment.wind.settings.speed);
    EXPECT_EQ(read.trees.at(0).name, experiment.trees[0].name);
    EXPECT_EQ(read.trees.at(0).file, experiment.trees[0].file);
  }
}

TEST(Config, TheResolvedExperimentResolvesToItself) {
  for (const auto& example : std::filesystem::directory_iterator(test::source_path("experiments"))) {
    // The paper's studies, in their folder, need the fits that their sweeps make.
    if (example.path().extension() != ".toml") continue;
    const std::string resolved = experiment_as_toml(make_scene(read_experiment(example.path())).experiment);
    EXPECT_EQ(experiment_as_toml(test::scene_of(resolved).experiment), resolved) << example.path();
  }
}

TEST(Config, TheStepOwesNothingToTheRateOfFrames) {
  for (const double rate : {0.3, 7.0, 7.77, 24.0, 30.0, 500.0}) {
    const Timing timing =
        test::scene_of("", {fmt::format("record.rate={}", rate), "run.dt=0.008333", "run.duration=2"}).timing;
    EXPECT_EQ(timing.dt, 1.0 / 120);
    EXPECT_EQ(timing.last_step, 240);
    EXPECT_EQ(timing.frames, std::floor(2 * rate) + 1);
  }
}

}  // namespace
}  // namespace bough
