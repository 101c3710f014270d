// Porous blocks in experiment files.

#include <gmock/gmock.h>

#include "core/error.h"
#include "sim/config/experiment_file.h"
#include "sim/fit/fit.h"
#include "sim/step/simulation.h"

namespace bough::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

constexpr std::string_view hedge = R"(
[run]
spin_up = 0
[wind]
turbulence_intensity = 0
[[block]]
size = [2, 12, 4]
leaf_area_density = [4, 6]
[record]
probes = [[6, 0, 2]]
)";

Scene hedge_with(const std::vector<std::string>& settings) {
  return make_scene(parse_experiment(hedge, "hedge.toml", settings));
}

Grid grid_of(const Scene& scene) { return scene.air.flow.value_or(FlowSettings{}).grid; }

Vec3f wind_after_three_seconds(const Scene& scene) {
  Simulation simulation(scene, Backend::cpu);
  while (simulation.step() < 360) simulation.advance(360);
  Vec3f wind;
  simulation.read_probes(simulation.time(), {&wind, 1});
  return wind;
}

TEST(Block, DefaultBoxAndCellsFitIt) {
  const Scene scene = hedge_with({});
  const Grid grid = grid_of(scene);
  EXPECT_DOUBLE_EQ(grid.cell_size, 0.5);
  EXPECT_TRUE(grid.bounds().contains({-20, -17, 0}));
  EXPECT_TRUE(grid.bounds().contains({40, 17, 23}));
  EXPECT_THAT(scene.warnings, IsEmpty());
}

TEST(Block, EndlessOneIsCutByABoxThatStaysWithTheProbes) {
  const Scene scene = hedge_with({"block.size=2,5000,4", "block.position=0,900,0", "fluid.size=60,20,20"});
  EXPECT_TRUE(grid_of(scene).bounds().contains({-15, 9, 0}));
  EXPECT_THAT(scene.warnings, IsEmpty());
}

TEST(Block, SheltersAProbeAlikeAtAnyHeading) {
  const Vec3f open = wind_after_three_seconds(hedge_with({"fluid.cell_size=1", "block.drag_coefficient=0"}));
  const Vec3f east = wind_after_three_seconds(hedge_with({"fluid.cell_size=1", "block.yaw_deg=20"}));
  const Vec3f north = wind_after_three_seconds(
      hedge_with({"fluid.cell_size=1", "block.yaw_deg=110", "wind.heading_deg=90", "record.probes=0,6,2"}));
  EXPECT_LT(east.x, 0.6 * open.x);
  EXPECT_NEAR(north.y, east.x, 1e-3);
  EXPECT_NEAR(north.x, -east.y, 1e-3);
}

TEST(Block, SheltersATreeWhetherOrNotThatPushesBack) {
  for (const std::string coupling : {"two_way", "one_way"}) {
    const auto drag = [&](const std::string& coefficient) {
      const Scene scene =
          hedge_with({"fluid.cell_size=1", "fluid.coupling=" + coupling, "tree.species=pole", "tree.height=3",
                      "tree.position=6,0,0", "block.drag_coefficient=" + coefficient});
      Simulation simulation(scene, Backend::cpu);
      while (simulation.step() < 360) simulation.advance(360);
      return simulation.stand(0).drag().x;
    };
    EXPECT_LT(drag("0.2"), 0.4 * drag("0")) << coupling;
  }
}

TEST(Block, ResolvedExperimentRepeatsIt) {
  const std::string resolved = experiment_as_toml(hedge_with({"block.yaw_deg=30"}).experiment);
  EXPECT_THAT(resolved, AllOf(HasSubstr("[[block]]"), HasSubstr("leaf_area_density = [4.0, 6.0]")));
  EXPECT_EQ(experiment_as_toml(make_scene(parse_experiment(resolved, "again.toml")).experiment), resolved);
}

TEST(Block, BadValuesAreRefusedWithTheirKey) {
  const auto expect_refusal = [](const std::vector<std::string>& settings, const std::string& words) {
    EXPECT_THAT([&] { hedge_with(settings); }, ThrowsMessage<InputError>(HasSubstr(words)));
  };
  expect_refusal({"block.size=2,0,4"}, "block.size is 0, but must be from");
  expect_refusal({"block.leaf_area_density=1,-1"}, "block.leaf_area_density is -1");
  expect_refusal({"block.leaf_area_density=[]"},
                 "hedge.toml: [[block]] number 1, at [0, 0, 0], has an empty");
  expect_refusal({"block.position=0,0,-4"}, "under the ground");
  expect_refusal({"fluid.size=20,20,20", "fluid.origin=2,-10,0"}, "wholly outside the box");
}

TEST(Block, WarnsWhereItCannotActAsExpected) {
  EXPECT_THAT(hedge_with({"fluid.coupling=off"}).warnings,
              Contains(HasSubstr("no [[block]] slows the wind")));
  EXPECT_THAT(hedge_with({"fluid.size=20,20,20", "fluid.origin=0,-10,0"}).warnings,
              Contains(HasSubstr("reaches the inlet")));
}

}  // namespace
}  // namespace bough::test
