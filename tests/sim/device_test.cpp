// Trees on each back end. The GPU's bundle runs these too.

#include <algorithm>

#include "core/error.h"
#include "tests/support/backends.h"
#include "tests/support/plantation.h"

namespace bough::test {
namespace {

class Plantation : public OnEachBackend {
 protected:
  // With so many, a GPU shares each tree among threads. With one, it gives each a thread.
  static constexpr int many_limbs = 4;

  // A lone rod on the CPU among enough copies for a GPU, the last batch of which is not full.
  static Scene mixed(int limbs = 1) {
    Stand lone = stand_of_rods(4, 1);
    lone.is_scattered = false;
    Scene scene = plantation({lone, stand_of_rods(2, 259, limbs)}, {16, 12, 4}, 4);
    scene.rope = {{{1, 258, {1, {0, 30, 0}}}}, 21};
    return scene;
  }

  // The same, close together and so weak that limbs break, stems snap and roots give way.
  static Scene in_a_storm(int limbs = 1) {
    Scene scene = mixed(limbs);
    scene.rope = {};
    scene.experiment.damage = {true, true, true};
    scene.timing.last_step = 120;
    scene.timing.frames = 31;
    for (Stand& stand : scene.stands) {
      stand.tree.wood.rupture_modulus = 1.2e6;
      stand.tree.wood.anchorage = 2.5;
      for (Placement& copy : stand.copies) copy.base = 0.6 * copy.base;
    }
    scene.stands.front().copies.front().base.x = -1;
    return scene;
  }

  static Observation everything(const Scene& scene, double rate) {
    Observation observation{rate};
    for (const Stand& stand : scene.stands)
      observation.stands.push_back({{1, 2}, {stand.tree.skeleton, {0, 2}}, {1.3}, true});
    return observation;
  }

  // One list for each kind of reading.
  using Readings = std::array<std::vector<Vec3f>, 9>;
  static Listener into(Readings& lists) {
    return [&lists](const Observed& observed) {
      for (const auto& [a, b, c, tilt, d, e, f, g, h, i] : observed.stands) {
        for (std::size_t n = 0; const std::span<const Vec3f> values : {a, b, c, d, e, f, g, h, i})
          std::ranges::copy(values, std::back_inserter(lists[n++]));
      }
    };
  }

  static Readings readings_of(const Scene& scene, Backend where, double rate) {
    Readings lists;
    Simulation(scene, where, everything(scene, rate)).run_to_end(into(lists));
    return lists;
  }

  static void expect_readings_as_on_cpu(const Scene& scene);
  static void expect_damage_as_on_cpu(const Scene& scene);
};
BOUGH_TEST_ON_EACH_BACKEND(Plantation);

// At 25 frames a second, most fall between steps.
void Plantation::expect_readings_as_on_cpu(const Scene& scene) {
  const Readings got = readings_of(scene, backend(), 25);
  const ThreadCount threads(3);
  const Readings wanted = readings_of(scene, Backend::cpu, 25);
  for (std::size_t kind = 0; kind < got.size(); ++kind) {
    ASSERT_EQ(got[kind].size(), wanted[kind].size());
    double difference = 0;
    double size = 0;
    for (std::size_t n = 0; n < got[kind].size(); ++n) {
      difference += square(norm(got[kind][n] - wanted[kind][n]));
      size += square(norm(wanted[kind][n]));
    }
    ASSERT_GT(size, 0);
    EXPECT_LE(std::sqrt(difference / size), backend() == Backend::cpu ? 0 : 1e-4) << "reading " << kind;
  }
}

TEST_P(Plantation, EveryReadingAgreesWithTheCpus) { expect_readings_as_on_cpu(mixed()); }
TEST_P(Plantation, EveryReadingOfBranchyTreesDoesToo) { expect_readings_as_on_cpu(mixed(many_limbs)); }

TEST_P(Plantation, AGpuSharesTreesAmongThreadsUntilItHasNoneToSpare) {
  const auto width_for = [](int limbs, std::size_t copies) {
    return Schedule::for_gpu(stand_of_rods(2, 1, limbs).tree.linkage, copies).width;
  };
  EXPECT_EQ(width_for(1, 259), 1);
  EXPECT_EQ(width_for(many_limbs, 259), lane_count);
  EXPECT_EQ(width_for(many_limbs, 100'000), 1);
}

TEST_P(Plantation, WatchingChangesNoBit) {
  const Scene scene = mixed();
  const auto last_moments = [&](std::optional<Observation> observation) {
    Simulation simulation(scene, backend(), std::move(observation));
    simulation.run_to_end();
    EXPECT_EQ(simulation.stand(1).backend(), backend());
    return std::array{simulation.stand(0).base_moment(), simulation.stand(1).base_moment(258)};
  };
  const std::array<Vec3, 2> unwatched = last_moments({});
  for (const double rate : {7.0, 200.0}) EXPECT_EQ(last_moments(everything(scene, rate)), unwatched) << rate;
}

// A checkpoint in memory.
class Blocks : public State {
 public:
  bool is_loading() const override { return next_.has_value(); }
  void rewind() { next_ = 0; }

 private:
  void transfer(std::span<std::byte> block) override {
    if (next_) {
      std::ranges::copy(blocks_.at((*next_)++), block.begin());
    } else {
      blocks_.emplace_back(block.begin(), block.end());
    }
  }

  std::vector<std::vector<std::byte>> blocks_;
  std::optional<std::size_t> next_;
};

TEST_P(Plantation, GoesOnFromItsStateWithTheSameBits) {
  for (const auto make : {mixed, in_a_storm}) {
    const Scene scene = make(1);
    Readings resumed;
    Blocks state;
    {
      Simulation first(scene, backend(), everything(scene, 25));
      while (first.step() < scene.timing.last_step / 2) first.advance(scene.timing.last_step, into(resumed));
      first.flush(into(resumed));
      state(first);
    }
    Simulation second(scene, backend(), everything(scene, 25));
    state.rewind();
    state(second);
    second.run_to_end(into(resumed));
    EXPECT_EQ(resumed, readings_of(scene, backend(), 25));
  }
}

// Rounding may tip a few of them.
void Plantation::expect_damage_as_on_cpu(const Scene& scene) {
  const auto failures_on = [&](Backend where, std::optional<Observation> observation) {
    Simulation simulation(scene, where, std::move(observation));
    simulation.run_to_end();
    std::vector<std::tuple<Failure::Kind, int, int, int, double>> all;
    for (const Failure& own : simulation.failures().failures())
      all.emplace_back(own.kind, own.stand, own.copy, own.segment, own.time);
    std::ranges::sort(all);
    return all;
  };
  const auto got = failures_on(backend(), everything(scene, 25));
  const ThreadCount threads(3);
  const auto wanted = failures_on(Backend::cpu, {});
  std::array<int, 3> counts{};
  std::size_t shared = 0;
  for (const auto& failure : wanted) {
    ++counts[std::get<0>(failure)];
    shared += std::ranges::binary_search(got, failure) ? 1 : 0;
  }
  for (const int count : counts) EXPECT_GT(count, 3);
  EXPECT_GE(100 * shared, (backend() == Backend::cpu ? 100 : 95) * max(got.size(), wanted.size()));
}

TEST_P(Plantation, AStormDoesTheSameDamageAsOnTheCpuWatchedOrNot) { expect_damage_as_on_cpu(in_a_storm()); }
TEST_P(Plantation, ItDoesToBranchyTreesToo) { expect_damage_as_on_cpu(in_a_storm(many_limbs)); }

TEST_P(Plantation, NoFrameIsHandedOnFromATreeThatHasDiverged) {
  Scene scene = mixed();
  scene.air.flow.reset();
  scene.air.empty_flow.reset();
  scene.rope.knots.front().pull.force.y = std::nan("");
  Readings lists;
  Simulation simulation(scene, backend(), everything(scene, 30));
  EXPECT_THROW(simulation.run_to_end(into(lists)), Divergence);
  for (const Vec3f& displacement : lists.front()) ASSERT_TRUE(std::isfinite(norm(displacement)));
}

}  // namespace
}  // namespace bough::test
