#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "core/random.h"
#include "sim/dynamics/statics.h"
#include "sim/models/runtime.h"
#include "tests/support/allocations.h"
#include "tests/support/models.h"
#include "tests/support/trees.h"

namespace bough {
namespace {

constexpr float one_frame = 1 / 60.0F;

// Some copies of a tree in a game, with y up.
class Game {
 public:
  explicit Game(
      const Tree& tree, int bones = 64, int trees = 1,
      const std::function<double(double)>& exposure = [](double) { return 1.0; })
      : plant_(bones_for(std::array{PlacedTree{&tree, {}}}, bones, 1.225)),
        stand_(std::make_shared<const std::vector<std::uint32_t>>(runtime_data(plant_, exposure)), trees) {
    for (int n = 0; n < std::ssize(plant_.bones); ++n)
      top_ = plant_.bones[n].tip.z > plant_.bones[top_].tip.z ? n : top_;
  }

  BoughStand* stand() const { return stand_.get(); }
  int top() const { return top_; }
  const Vec3& tip(int bone) const { return plant_.bones[bone].tip; }

  void play(double seconds, const BoughWind& wind = {}, std::span<const BoughPush> pushes = {},
            float dt = one_frame) const {
    for (auto frame = std::lround(seconds / dt); frame > 0; --frame)
      bough_step(stand(), dt, &wind, pushes.data(), static_cast<int>(pushes.size()));
  }

  // m in the plant's frame with z up, of each bone's tip.
  std::vector<Vec3> tips(int tree = 0) {
    const auto transforms = stand_.pose().subspan(tree * plant_.bones.size());
    std::vector<Vec3> moved;
    moved.reserve(plant_.bones.size());
    for (const PlantBone& bone : plant_.bones)
      moved.push_back(BonePose::of(transforms[moved.size()], bone.pivot)
                          .displacement((bone.tip - bone.pivot).as<float>(), {})
                          .as<double>());
    return moved;
  }
  Vec3 top_moved(int tree = 0) { return tips(tree)[top_]; }

 private:
  Bones plant_;
  RuntimeStand stand_;
  int top_ = 0;
};

double furthest_apart(std::span<const Vec3> one, std::span<const Vec3> other) {
  double most = 0;
  for (std::size_t n = 0; n < one.size(); ++n) {
    const double apart = norm(one[n] - (other.empty() ? Vec3{} : other[n]));
    most = std::isnan(apart) ? Bounds::far : max(most, apart);
  }
  return most;
}

const Tree& game_sapling() {
  static const Tree tree = test::leafy_tree("sapling", 3);
  return tree;
}

Tree game_pole(double damping_ratio) {
  Wood wood = plain_wood;
  wood.damping_ratio = damping_ratio;
  wood.drag_coefficient = 0;
  return bare_tree(rod(8, 0.05, 40), wood);
}

TEST(Runtime, APoleBendsAndRingsAsBeamTheorySays) {
  const double length = 8;
  const double frequency =
      square(1.8751) / (2 * pi * square(length)) * std::sqrt(rigidity(0.05) / (800 * pi * square(0.05)));
  Game game(game_pole(0.03), 41);
  game.play(40, {}, std::array{BoughPush{.kind = BOUGH_FORCE, .bone = game.top(), .vector = {10, 0, 0}}});
  const double bend = 10 * std::pow(length, 3) / (3 * rigidity(0.05));
  EXPECT_NEAR(game.top_moved().x, bend, 0.01 * bend);

  constexpr float dt = 1 / 240.0F;
  std::vector<double> crossings;
  std::vector<double> peaks;
  double last = bend;
  for (int frame = 0; crossings.size() < 8 && frame < 5000; ++frame) {
    game.play(dt, {}, {}, dt);
    const double now = game.top_moved().x;
    if (last < 0 && now >= 0) {
      crossings.push_back(dt * (frame - now / (now - last)));
      peaks.push_back(0);
    }
    if (!peaks.empty()) peaks.back() = max(peaks.back(), now);
    last = now;
  }
  ASSERT_EQ(crossings.size(), 8);
  EXPECT_NEAR(5 / (crossings[7] - crossings[2]), frequency, 0.01 * frequency);
  EXPECT_NEAR(std::log(peaks[2] / peaks[6]) / (4 * 2 * pi), 0.03, 0.003);
}

TEST(Runtime, FewBonesBendAsTheWholeTreeDoesInALightWind) {
  const Tree& tree = game_sapling();
  const Vec3 wind{1.2, -0.9, 0};
  const Pose exact = equilibrium(tree, {wind}).pose;
  for (const auto& [bones, bound] : {std::pair(8, 0.08), std::pair(256, 0.02)}) {
    test::Played model("articulated", tree, {}, {.bones = bones});
    EXPECT_LT(test::pose_error(model.in(wind.as<float>()), exact), bound) << bones;
  }
}

TEST(Runtime, ItStreamlinesInAGaleAsTheTreeDoes) {
  const Vec3 wind{25, 0, 0};
  test::Played model("articulated", game_sapling(), {});
  EXPECT_LT(test::pose_error(model.in(wind.as<float>()), equilibrium(game_sapling(), {wind}).pose), 0.05);
}

TEST(Runtime, StillAirMovesNothingAndAStepAllocatesNothing) {
  Game game(game_sapling());
  EXPECT_EQ(test::allocations_during([&] { game.play(2); }), 0);
  EXPECT_LT(furthest_apart(game.tips(), {}), 1e-5);
}

TEST(Runtime, EveryWidthOfVectorGivesATreeTheSameMotion) {
  const BoughWind wind{{9, 0, 3}, 0.2F};
  const BoughPlacement place{{30, 1, -8}, {0, 0.6F, 0, 0.8F}, 1.3F};
  std::vector<Vec3> alone;
  for (const int trees : {1, 7, 21}) {
    Game game(game_sapling(), 64, trees);
    bough_place(game.stand(), trees - 1, &place);
    game.play(2, wind);
    if (trees == 1) alone = game.tips();
    EXPECT_LT(furthest_apart(game.tips(trees - 1), alone), 1e-3 * furthest_apart(alone, {})) << trees;
  }
}

TEST(Runtime, ATurnedAndScaledCopyMovesAsATreeOfThatSizeThatIsNoNearerBuckling) {
  Skeleton twice = game_sapling().skeleton;
  for (Cylinder& segment : twice)
    segment = {segment.parent, 2.0 * segment.start, 2.0 * segment.end, 2 * segment.radius};
  Game large(make_tree("large", twice, {}, {}, 9.81 / 2), 256);
  Game copy(make_tree("small", game_sapling().skeleton, {}, {}, 9.81), 256);
  const BoughPlacement place{.rotation = {0, 1, 0, 1}, .scale = 2};
  bough_place(copy.stand(), 0, &place);
  large.play(0.7, {{10, 0, 0}});
  copy.play(0.7, {{0, 0, -10}});
  EXPECT_LT(norm(2.0 * copy.top_moved() - large.top_moved()), 0.03 * norm(large.top_moved()));
}

TEST(Runtime, TheMotionHardlyDependsOnTheFrameRate) {
  const auto path = [](float dt) {
    Game game(game_sapling());
    std::vector<Vec3> tops;
    for (int n = 0; n < 40; ++n) {
      game.play(0.1, {{7, 0, 0}, 0.2F}, {}, dt);
      tops.push_back(game.top_moved());
    }
    return tops;
  };
  const std::vector<Vec3> fine = path(1 / 240.0F);
  for (const float dt : {1 / 60.0F, 1 / 30.0F})
    EXPECT_LT(furthest_apart(path(dt), fine), 0.12 * furthest_apart(fine, {})) << dt;
}

TEST(Runtime, ItComesBackToRestWhateverItIsPutThrough) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Random random(seed);
    const Tree tree = seed % 2 == 0 ? game_sapling()
                                    : make_tree("any", test::random_skeleton(seed, 60), {}, {.area = 2}, 0);
    Game game(tree, 16 << seed % 4);
    const auto any = [&](double size) {
      return random.below(200) == 0 ? nan
                                    : static_cast<float>(size * random.uniform(-1, 1) * random.uniform());
    };
    for (int turn = 0; turn < 60; ++turn) {
      const BoughPlacement place{{any(1), any(1), any(1)},
                                 {any(1), any(1), any(1), any(1)},
                                 1 + any(0.9),
                                 {any(50), any(50), any(50)}};
      bough_place(game.stand(), 0, &place);
      bough_set_detail(game.stand(), 0, random.below(4));
      const BoughWind wind{{any(150), any(50), any(150)}, any(1)};
      const BoughPush push{random.below(4),
                           0,
                           random.below(70) - 3,
                           {any(1), any(3), any(1)},
                           {any(1), any(3), any(1)},
                           {any(1e4), any(1e4), any(1e4)},
                           any(3),
                           any(1e5)};
      const auto dt = static_cast<float>(std::pow(240, -random.uniform()));
      for (int frame = random.below(10); frame >= 0; --frame) bough_step(game.stand(), dt, &wind, &push, 1);
      ASSERT_LT(furthest_apart(game.tips(), {}), 4 * bounds_of(tree.skeleton).longest_side())
          << seed << ' ' << turn;
    }
    const BoughPlacement upright{};
    bough_place(game.stand(), 0, &upright);
    bough_set_detail(game.stand(), 0, 0);
    game.play(120);
    EXPECT_LT(furthest_apart(game.tips(), {}), 0.01) << seed;
  }
}

TEST(Runtime, ASteadyGaleLeavesNoJitterAtAnyFrameTime) {
  for (const float dt : {1 / 240.0F, 1 / 60.0F, 1 / 24.0F, 1.0F}) {
    Game game(game_sapling(), 256);
    const BoughWind gale{{35, 0, 0}};
    game.play(max(20.0F, 200 * dt), gale, {}, dt);
    const std::vector<Vec3> before = game.tips();
    game.play(dt, gale, {}, dt);
    EXPECT_GT(furthest_apart(before, {}), 0.3);
    EXPECT_LT(furthest_apart(game.tips(), before), 1e-3) << dt;
  }
}

// It rises from a point, and leans over as it winds round the upright. Angles are in rad, at its tip.
void add_whip(Skeleton& skeleton, int parent, const Skeleton& straight, double lean, double heading,
              double winding) {
  Vec3 start = parent < 0 ? Vec3{} : skeleton[parent].end;
  const double length = straight.back().end.z;
  for (const Cylinder& segment : straight) {
    const double share = segment.middle().z / length;
    const double round = heading + winding * share;
    const Vec3 end =
        start + segment.length() * Vec3{std::sin(lean * share) * std::cos(round),
                                        std::sin(lean * share) * std::sin(round), std::cos(lean * share)};
    skeleton.push_back({parent, start, end, segment.radius});
    parent = static_cast<int>(skeleton.size()) - 1;
    start = end;
  }
}

// Long chains of short bones have the fastest modes, and blades stream along the wind.
TEST(Runtime, WhipsAndBladesLieStillInAnySteadyWind) {
  for (std::uint64_t seed = 0; seed < 48; ++seed) {
    Random random(seed);
    const bool is_blade = seed % 2 == 1;
    const double length = is_blade ? random.uniform(0.1, 0.6) : random.uniform(3, 6);
    const double radius = length * random.uniform(0.002, 0.004);
    Skeleton whip;
    add_whip(whip, -1, tapered_rod(length, radius, 0.6 * radius, is_blade ? 14 : 100),
             random.uniform(0.3, 1.5), random.uniform(0, 2 * pi), random.uniform(0, 3));
    const Wood wood{.drag_coefficient = is_blade ? 5.0 : 1.0};
    Game game(make_tree("whip", whip, wood, {.area = seed % 4 < 2 ? 0 : 0.02 * square(length)}, 9.81), 128);
    const BoughWind wind{{static_cast<float>(random.uniform(3, is_blade ? 110 : 60)), 0, 0}};
    const float dt = 1 / std::array{46.0F, 60.0F, 144.0F}[seed % 3];
    bough_settle(game.stand(), &wind);
    game.play(8, wind, {}, dt);
    const std::vector<Vec3> before = game.tips();
    game.play(dt, wind, {}, dt);
    EXPECT_LT(furthest_apart(game.tips(), before), 1e-3 * length)
        << seed << ' ' << wind.velocity[0] << ' ' << length;
  }
}

// Short frames have the least damping of their own.
TEST(Runtime, NothingGoesOnWhirlingOnceItIsLetGo) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Random random(seed);
    const double length = random.uniform(0.5, 5);
    Skeleton whip;
    add_whip(whip, -1, tapered_rod(length, 0.003 * length, 0.001 * length, 4 << seed % 4),
             random.uniform(0.3, 1.5), 0, 1);
    Game game(make_tree("whip", whip, {}, {}, 0), 64);
    const float dt = 1 / std::array{60.0F, 144.0F, 240.0F}[seed % 3];
    game.play(2, {}, std::array{BoughPush{.bone = game.top(), .vector = {-1000, -1000, 300}}}, dt);
    game.play(15 * length, {}, {}, dt);
    EXPECT_LT(furthest_apart(game.tips(), {}), 0.05 * length) << seed;
  }
}

TEST(Runtime, SpheresThatTouchNothingNeitherWakeATreeNorCrowdOutOneThatDoes) {
  Game game(game_pole(0.1), 16);
  const BoughWind wind{{8, 0, 0}, 0.2F};
  std::vector pushes(40,
                     BoughPush{.kind = BOUGH_SPHERE, .start = {3, 0, 0}, .radius = 0.1F, .strength = 500});
  pushes.push_back({.kind = BOUGH_SPHERE, .start = {-0.2F, 7.8F, 0}, .radius = 0.5F, .strength = 5000});
  game.play(5, wind, pushes);
  const Vec3 held = game.top_moved();
  EXPECT_GT(held.x, 0.3);
  bough_set_detail(game.stand(), 0, BOUGH_ASLEEP);
  pushes.pop_back();
  game.play(5, wind, pushes);
  const std::vector<Vec3> asleep = game.tips();
  game.play(1, wind, pushes);
  EXPECT_EQ(furthest_apart(game.tips(), asleep), 0);
}

TEST(Runtime, AFeathersTouchDoesNotDampTheSway) {
  const auto swing_left = [](float touch) {
    Game game(game_pole(0.01), 16);
    game.play(0.5, {}, std::array{BoughPush{.bone = game.top(), .vector = {10, 0, 0}}});
    game.play(10, {}, std::array{BoughPush{.bone = 1, .vector = {touch, 0, 0}}});
    return game.tips();
  };
  const std::vector<Vec3> free = swing_left(0);
  EXPECT_LT(furthest_apart(swing_left(0.01F), free), 0.02 * furthest_apart(free, {}));
}

TEST(Runtime, ACarriedPlantFeelsItsOwnWindButATeleportedOneNothing) {
  Game carried(game_sapling());
  Game blown(game_sapling());
  const BoughPlacement moving{.velocity = {-6, 0, 0}};
  bough_place(carried.stand(), 0, &moving);
  carried.play(0.05);
  // It gains its speed through the first frame, and its top is left behind.
  EXPECT_NEAR(carried.top_moved().x, 6 * (0.05 - one_frame / 2), 0.05);
  carried.play(20);
  blown.play(20, {{6, 0, 0}});
  const std::vector<Vec3> bent = blown.tips();
  EXPECT_LT(furthest_apart(carried.tips(), bent), 1e-3);
  const BoughPlacement far{{1e5, 0, 0}};
  bough_place(blown.stand(), 0, &far);
  blown.play(0.1, {{6, 0, 0}});
  EXPECT_LT(furthest_apart(blown.tips(), bent), 1e-4);
}

TEST(Runtime, ASphereOrACapsuleShovesAPoleJustOutOfItsWay) {
  for (const int kind : {BOUGH_SPHERE, BOUGH_CAPSULE}) {
    Game game(game_pole(0.1), 16);
    BoughPush push{.kind = kind,
                   .start = {-1, 7.8F, kind == BOUGH_SPHERE ? 0.0F : -3},
                   .end = {-1, 7.8F, 3},
                   .radius = 0.5F,
                   .strength = 5000};
    while (push.start[0] < -0.2F) {
      push.end[0] = push.start[0] += 0.01F;
      game.play(one_frame, {}, {&push, 1});
    }
    game.play(5, {}, {&push, 1});
    // The pole's own radius is 5 cm.
    EXPECT_NEAR(game.top_moved().x, (push.start[0] + 0.5 + 0.05) * 8.1 / 7.8, 0.02) << kind;
  }
}

TEST(Runtime, APushFarTooStrongForAStalkHoldsItStill) {
  for (const int kind : {BOUGH_FORCE, BOUGH_SPHERE}) {
    Game game(make_tree("stalk", tapered_rod(0.6, 0.002, 0.0008, 12), {}, {}, 9.81), 16);
    const std::array push{BoughPush{kind, 0, game.top(), {-0.1F, 0.45F, 0}, {}, {1000, 0, 0}, 0.3F, 1000}};
    game.play(5, {}, push);
    const std::vector<Vec3> before = game.tips();
    EXPECT_GT(game.top_moved().x, 0.2) << kind;
    game.play(one_frame, {}, push);
    EXPECT_LT(furthest_apart(game.tips(), before), 1e-3) << kind;
  }
}

TEST(Runtime, EveryTreeFeelsItsPushesWhateverItsLaneOrSleep) {
  constexpr int trees = 40;
  Game game(game_sapling(), 64, trees);
  std::vector<BoughPush> pushes;
  for (int tree = 0; tree < trees; ++tree) {
    const BoughPlacement place{{0, 0, 50.0F * static_cast<float>(tree)}};
    bough_place(game.stand(), tree, &place);
    bough_set_detail(game.stand(), tree, BOUGH_ASLEEP);
    pushes.insert(pushes.end(), 20,
                  {.kind = BOUGH_FORCE, .tree = tree, .bone = game.top(), .vector = {0.01F, 0, 0}});
    pushes.insert(
        pushes.end(), 3,
        {.kind = BOUGH_SPHERE, .start = {-0.2F, 1.5F, place.position[2]}, .radius = 0.4F, .strength = 20});
  }
  game.play(1);
  game.play(1, {}, pushes);
  const std::vector<Vec3> first = game.tips();
  EXPECT_GT(game.top_moved().x, 0.05);
  for (int tree = 1; tree < trees; ++tree) EXPECT_LT(furthest_apart(game.tips(tree), first), 2e-3) << tree;
}

TEST(Runtime, ACoarseDetailKeepsTheShapeInAGale) {
  Game game(game_sapling(), 256);
  const BoughWind gale{{30, 0, 0}};
  game.play(10, gale);
  const std::vector<Vec3> fine = game.tips();
  bough_set_detail(game.stand(), 0, 3);
  game.play(10, gale);
  EXPECT_LT(furthest_apart(game.tips(), fine), 0.1 * furthest_apart(fine, {}));
}

TEST(Runtime, ACoarseDetailKeepsTheBendOfFrondsWhoseStockIsOutOfTheWind) {
  Skeleton fern = rod(0.03, 0.02, 1);
  for (int frond = 0; frond < 8; ++frond)
    add_whip(fern, 0, tapered_rod(0.8, 0.003, 0.001, 6), 1.0, 0.8 * frond, 0);
  Game game(make_tree("fern", fern, {}, {.area = 0.2}, 9.81), 64, 1,
            [](double height) { return std::log(1 + max(height - 0.03, 0.0) / 0.03) / 6; });
  const BoughWind wind{{16, 0, 0}};
  game.play(5, wind);
  const std::vector<Vec3> fine = game.tips();
  bough_set_detail(game.stand(), 0, 1);
  game.play(5, wind);
  EXPECT_GT(furthest_apart(game.tips(), fine), 0);
  EXPECT_LT(furthest_apart(game.tips(), fine), 0.15 * furthest_apart(fine, {}));
}

TEST(Runtime, ABlastBlowsOutwardWithinItsRadius) {
  Game game(game_sapling(), 64, 3);
  for (const auto& [tree, x] : {std::pair(0, -4.0F), std::pair(1, 4.0F), std::pair(2, 40.0F)}) {
    const BoughPlacement place{{x, 0, 0}};
    bough_place(game.stand(), tree, &place);
  }
  game.play(0.3, {},
            std::array{BoughPush{.kind = BOUGH_BLAST, .start = {0, 2, 0}, .radius = 15, .strength = 20}});
  EXPECT_LT(game.top_moved(0).x, -0.1);
  EXPECT_GT(game.top_moved(1).x, 0.1);
  EXPECT_LT(norm(game.top_moved(2)), 1e-5);
}

TEST(Runtime, AGamesOwnPointsGiveItsWind) {
  Game told(game_sapling());
  Game blown(game_sapling());
  const std::array<float, 6> places{0, 2, 0, 500, 0, 0};
  const std::array<float, 6> winds{5, 0, 2, -30, 0, 0};
  using Points = decltype(BoughWind::positions);
  told.play(1, {.points = 2,
                .positions = reinterpret_cast<Points>(places.data()),
                .velocities = reinterpret_cast<Points>(winds.data())});
  blown.play(1, {{5, 0, 2}});
  EXPECT_LT(furthest_apart(told.tips(), blown.tips()), 1e-3 * furthest_apart(blown.tips(), {}));
  const std::array<float, 3> above{0, 50, 0};
  EXPECT_GT(told.tip(bough_nearest_bone(told.stand(), 0, above.data())).z, 0.95 * told.tip(told.top()).z);
}

// A frame's motion is the measure of a visible jump.
TEST(Runtime, DetailAndSleepChangeWithNoJump) {
  const BoughWind wind{{8, 0, 0}, 0.2F};
  const auto largest_move = [&](Game& game, double seconds) {
    double most = 0;
    for (auto frame = std::lround(seconds / one_frame); frame > 0; --frame) {
      const std::vector<Vec3> before = game.tips();
      game.play(one_frame, wind);
      most = max(most, furthest_apart(game.tips(), before));
    }
    return most;
  };
  Game full(game_sapling(), 256);
  Game changed(game_sapling(), 256);
  full.play(3, wind);
  changed.play(3, wind);
  double usual = 0;
  double seen = 0;
  for (const int detail : {1, 2, 0, 3, 0}) {
    bough_set_detail(changed.stand(), 0, detail);
    usual = max(usual, largest_move(full, 2));
    seen = max(seen, largest_move(changed, 2));
    EXPECT_LT(norm(changed.top_moved() - full.top_moved()), 0.35 * norm(full.top_moved())) << detail;
  }
  bough_set_detail(changed.stand(), 0, BOUGH_ASLEEP);
  seen = max(seen, largest_move(changed, 0.6));
  EXPECT_EQ(largest_move(changed, 2), 0);
  bough_set_detail(changed.stand(), 0, 0);
  seen = max(seen, largest_move(changed, 1));
  EXPECT_LT(seen, 1.5 * usual);
}

TEST(Runtime, DataThatIsCutOrDamagedAnywhereIsRefused) {
  const Bones plant = bones_for(std::array{PlacedTree{&game_sapling(), {}}}, 16, 1.225);
  std::vector<std::uint32_t> words = runtime_data(plant, [](double) { return 1.0; });
  BoughModel model;
  ASSERT_EQ(bough_load(&model, words.data(), 4 * words.size()), BOUGH_OK);
  for (std::size_t count = 1; count < words.size(); ++count) {
    const std::vector<std::uint32_t> cut(words.begin(), words.begin() + static_cast<std::ptrdiff_t>(count));
    ASSERT_EQ(bough_load(&model, cut.data(), 4 * count), BOUGH_CUT_SHORT) << count;
  }
  for (std::size_t n = 0; n < words.size(); ++n) {
    words[n] ^= 1U << (n % 32);
    ASSERT_NE(bough_load(&model, words.data(), 4 * words.size()), BOUGH_OK) << n;
    words[n] ^= 1U << (n % 32);
  }
  EXPECT_EQ(bough_stand_bytes(&model, 1), 0);
  words[1] = BOUGH_FORMAT_VERSION + 1;
  EXPECT_EQ(bough_load(&model, words.data(), 4 * words.size()), BOUGH_NEWER_FORMAT);
}

}  // namespace
}  // namespace bough
