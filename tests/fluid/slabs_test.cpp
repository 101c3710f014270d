// A flow on several ranks, against the same flow on one.

#include <gtest/gtest.h>

#include "core/random.h"
#include "fluid/point_exchange.h"
#include "tests/fluid/flow_support.h"
#include "tests/support/thread_ranks.h"

namespace bough::test {
namespace {

// A wavy hillside up to 45 degrees steep, with a boulder.
Land rough_hillside(double steepness) {
  const auto height = [=](const Vec3& at) {
    return 2 * steepness * (1.05 + std::sin(at.x / 2) * std::cos(at.y / 3));
  };
  const auto wall_at = [=](const Vec3& at) {
    const Vec3 uphill{-steepness * std::cos(at.x / 2) * std::cos(at.y / 3),
                      2 * steepness / 3 * std::sin(at.x / 2) * std::sin(at.y / 3), 1};
    const Vec3 from_boulder = at - Vec3{6, 4, 3};
    const Wall ground{(at.z - height(at)) / norm(uphill), normalized(uphill)};
    return norm(from_boulder) - 1.9 < ground.distance
               ? Wall{norm(from_boulder) - 1.9, normalized(from_boulder)}
               : ground;
  };
  return {wall_at, height, 5};
}

FlowSettings random_settings(Random& random) {
  const std::array kinds{wind_tunnel_sides, sides_periodic_across, sides_all_periodic};
  const int kind = random.below(3);
  FlowSettings settings{.grid = {{16, 6 + 2 * random.below(3), 9 + random.below(4)}},
                        .sides = kinds.at(kind),
                        .pumped = kind == 2};
  if (random.below(2) == 0) {
    settings.grid.layering = {0.25, 5.5, 1.2};
    settings.grid.cells.nz += 22;
  }
  if (random.below(3) > 0) settings.land = rough_hillside(random.uniform(0.2, 1));
  if (random.below(2) == 0) settings.blocks = {{{11, 3, 1.3}, {2, 4, 4.1}, {}, {0.5, 2}}};
  return settings;
}

struct Outcome {
  std::vector<float> velocities;  // plane by plane
  std::vector<PointValues> samples;
  std::vector<Vec3f> probes;
};

// Points that push on the air, in the ranks' order.
Outcome outcome_on(const Ranks& ranks, const FlowSettings& settings, const std::vector<Vec3f>& places) {
  Flow flow(Backend::cpu, settings, gusty_wind(), 0, ranks);
  const auto own = ranks.partition(std::array{Batches{places.size()}})[0][ranks.own()].of(std::span(places));
  Bounds reach;
  for (const Vec3f& place : own) reach.include(settings.grid.position_of(place.as<double>()));
  PointExchange points(flow, {{}, settings.grid.cells}, 0, own.size(), region_around(settings.grid, reach));
  std::ranges::copy(own, points.crossing().places);
  for (int step = 0; step < 12; ++step) {
    points.sample();
    for (PointValues& value : std::span(points.crossing().values, own.size()))
      value = {-value[0], -value[1], -value[2], 1};
    points.spread();
    flow.step(flow.stable_step(), &points.force());
  }
  points.sample();
  FlowProbes probes(flow, places);
  Outcome outcome{{}, {points.crossing().values, points.crossing().values + own.size()}};
  std::ranges::copy(probes.sample(), std::back_inserter(outcome.probes));
  for_each_cell(flow.slab().cells, [&](Index3 cell) {
    for (int c = 0; c < 3; ++c) outcome.velocities.push_back(flow.velocity()[c].view()(cell));
  });
  ranks.gather(outcome.velocities);
  ranks.gather(outcome.samples);
  return outcome;
}

TEST(Slabs, GiveTheBitsOfTheWholeGrid) {
  Random random(2);
  for (int trial = 0; trial < 16; ++trial) {
    const FlowSettings settings = random_settings(random);
    std::vector<Vec3f> places(7);
    for (Vec3f& place : places) {
      for (int axis = 0; axis < 3; ++axis)
        place[axis] = static_cast<float>(random.uniform(0, settings.grid.cells[axis]));
    }
    const Outcome whole = outcome_on({}, settings, places);
    for (std::size_t n = 0; n < places.size(); ++n) EXPECT_EQ(whole.probes[n].z, whole.samples[n][2]);
    // Up to one plane each.
    on_ranks(trial < 4 ? settings.grid.cells.nz : 2 + random.below(5), [&](const Ranks& ranks) {
      const Outcome shared = outcome_on(ranks, settings, places);
      EXPECT_TRUE(shared.probes == whole.probes) << "in trial " << trial;
      if (!ranks.is_first()) return;
      EXPECT_TRUE(shared.velocities == whole.velocities) << "in trial " << trial;
      EXPECT_EQ(shared.samples, whole.samples) << "in trial " << trial;
    });
  }
}

TEST(Slabs, EachRankHoldsLittleMoreThanItsShare) {
  const FlowSettings settings{.grid = {{32, 32, 128}}};
  const std::size_t before = buffer_bytes_in_use();
  on_ranks(4, [&](const Ranks& ranks) {
    const Flow flow(Backend::cpu, settings, steady_wind(5), 0, ranks);
    EXPECT_EQ(flow.slab().cells.nz, 32);
    EXPECT_LT(ranks.all_gather(buffer_bytes_in_use()).front() - before,
              1.2 * Flow::bytes_for(Backend::cpu, settings.grid.cells));
  });
}

}  // namespace
}  // namespace bough::test
