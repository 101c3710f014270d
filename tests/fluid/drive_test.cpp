// A wind with a history: an empty box must follow it exactly, whichever way it blows.

#include "core/random.h"
#include "tests/fluid/flow_support.h"
#include "tests/support/backends.h"

namespace bough::test {
namespace {

class Driven : public OnEachBackend {};
BOUGH_TEST_ON_EACH_BACKEND(Driven);

Wind wind_of(WindHistory history, Profile profile = Profile::log) {
  return Wind({.profile = profile, .roughness_length = 0.1},
              std::make_shared<WindHistory>(std::move(history)));
}

// Once round the compass at 5 m/s in 4 s, from due backward.
WindHistory veering() {
  std::vector<double> times;
  std::vector<Vec3> velocities;
  for (int n = 0; n <= 80; ++n) {
    times.push_back(n * 0.05);
    velocities.push_back(Yaw<double>::by(n * pi / 40)(Vec3{-5, 0, 0}));
  }
  return {times, velocities};
}

double largest_error_until(Flow& flow, const Wind& wind, double end) {
  double error = 0;
  while (flow.time() < end) {
    flow.step(flow.stable_step());
    error = worse(error,
                  Snapshot(flow).largest_error([&](const Vec3& p) { return wind.velocity(p, flow.time()); }));
  }
  return error;
}

TEST(WindHistory, ScriptsFollowTheirFormulas) {
  const WindHistory ramp = WindHistory::ramp(2, 10, 1, 4);
  const WindHistory step = WindHistory::step(2, 10, 1);
  const WindHistory gust = WindHistory::gust(2, 10, 1, 4);
  for (int n = -100; n < 700; ++n) {
    const double time = n / 100.0;
    const double part = clamp((time - 1) / 4, 0.0, 1.0);
    EXPECT_NEAR(ramp.at(time).x, 2 + 8 * part, 1e-12);
    EXPECT_EQ(step.at(time).x, n < 100 ? 2 : 10);
    EXPECT_NEAR(gust.at(time).x, 2 + 8 * square(std::sin(pi * part)), 8e-6);
  }
  EXPECT_EQ(gust.peak_speed(), 10);
  EXPECT_EQ(gust.largest_change(0, 9), 8);
  EXPECT_NEAR(ramp.largest_change(2, 3), 2, 1e-12);
}

TEST_P(Driven, TheBoxFollowsAWindRoundTheCompass) {
  const Wind wind = wind_of(veering());
  Flow flow(backend(), {.grid = {{16, 12, 8}}}, wind);
  EXPECT_LT(largest_error_until(flow, wind, 4.5), 1e-3);
}

TEST_P(Driven, TheBoxFollowsAGustThroughTheOutlet) {
  const Wind wind = wind_of(WindHistory::gust(3, 15, 0.2, 2));
  Flow flow(backend(), {.grid = {{16, 12, 8}}}, wind);
  EXPECT_LT(largest_error_until(flow, wind, 3), 1e-3);
}

TEST_P(Driven, NoStepLeapsFromACalmIntoAGale) {
  const Wind wind = wind_of(WindHistory::step(0, 30, 0.3003), Profile::uniform);
  const PorousBlock hedge{.base = {8, 6, 0}, .size = {2, 6, 4}, .drag_density = {20}};
  Flow flow(backend(), {.grid = {{16, 12, 8}}, .rough_ground = false, .blocks = {hedge}}, wind);
  while (flow.time() < 0.4) {
    const double dt = flow.stable_step();
    flow.step(dt);
    // The limits of advection and of the hedge's drag, in the wind that the step brings.
    if (flow.time() > 0.3003 && flow.time() - dt < 0.3003) {
      EXPECT_LE(dt * 30, 1.5);
      EXPECT_LE(dt * 2 * 20 * 30, 1.5001);
    }
  }
  EXPECT_LT(std::abs(Snapshot(flow)(0, {8, 6, 1})), 10);
}

// The box and the hedge are square and centred, so the four answers differ only by the sides' rules.
TEST(DrivenOnCpu, AHedgeSheltersAlikeFromEverySide) {
  const auto speed_inside = [](const Vec3& velocity) {
    const PorousBlock hedge{.base = {20, 20, 0}, .size = {6, 6, 6}, .drag_density = {0.2}};
    const Wind wind = wind_of({{0}, {velocity}}, Profile::uniform);
    Flow flow(Backend::cpu, {.grid = {{40, 40, 16}}, .rough_ground = false, .blocks = {hedge}}, wind);
    run_until(flow, 30);
    return norm(Snapshot(flow).at({20, 20, 3}));
  };
  const double forward = speed_inside({5, 0, 0});
  EXPECT_LT(forward, 4);
  for (const Vec3& velocity : {Vec3{-5, 0, 0}, Vec3{0, 5, 0}, Vec3{0, -5, 0}})
    EXPECT_NEAR(speed_inside(velocity) / forward, 1, 0.05) << velocity.x << ", " << velocity.y;
}

TEST(DrivenOnCpu, WakesStayBoundedInAWindThatWandersAndDrops) {
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    Random random(seed);
    std::vector<double> times;
    std::vector<Vec3> velocities;
    for (int n = 0; n < 30; ++n) {
      times.push_back(2 * n);
      const double size = random.below(4) == 0 ? 0 : 10;
      velocities.push_back({random.uniform(-size, size), random.uniform(-size, size), 0});
    }
    const Wind wind = wind_of({times, velocities});
    const PorousBlock hedge{.base = {18, 10, 0}, .size = {4, 10, 5}, .drag_density = {2}};
    Flow flow(Backend::cpu, {.grid = {{24, 20, 12}}, .blocks = {hedge}}, wind);
    for (int second = 1; second <= 70; ++second) {
      run_until(flow, second);
      const Snapshot snapshot(flow);
      ASSERT_LT(snapshot.largest_error([](const Vec3&) { return Vec3{}; }), 2 * wind.history()->peak_speed());
      ASSERT_LT(snapshot.largest_outflow(), 1e-4);
    }
  }
}

}  // namespace
}  // namespace bough::test
