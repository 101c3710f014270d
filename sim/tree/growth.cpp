// A tree is grown toward targets scattered through its crown. Each shoot steers for the targets that it
// owns, and forks whenever some fall too far to one side, handing those to the new shoot.

#include "sim/tree/growth.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.h"
#include "sim/tree/growth_plan.h"

namespace bough {
namespace {

constexpr Vec3 skyward{0, 0, 1};
constexpr std::size_t most_grown_segments = 200'000;

struct Shoot {
  int parent = -1;  // the cylinder that it has grown last
  Vec3 tip;
  Vec3 heading = skyward;
  std::vector<Vec3> targets;
  bool is_lateral = false;  // born of a fork, rather than a limb's own axis

  // Far targets count for more, so that a limb runs out to the crown's edge and sheds the near ones.
  Vec3 course() const {
    Vec3 sum;
    for (const Vec3& target : targets) sum += norm(target - tip) * (target - tip);
    return normalized(sum);
  }

  double reach() const {
    double furthest = 0;
    for (const Vec3& target : targets) furthest = max(furthest, norm(target - tip));
    return furthest;
  }
};

class Grower {
 public:
  Grower(const TreeForm& form, std::uint64_t seed) : form_(form), random_(seed) {}

  Skeleton grow() && {
    Shoot stem;
    double stem_height = 0;
    for (LimbPlan& limb : plan_crown(form_, random_)) {
      extend_stem(stem, limb.height - std::exchange(stem_height, limb.height));
      for (Vec3& target : limb.targets) target += stem.tip;
      waiting_.push_back({stem.parent, stem.tip, limb.heading, std::move(limb.targets)});
    }
    while (!waiting_.empty()) {
      Shoot shoot = std::move(waiting_.back());
      waiting_.pop_back();
      while (shoot.targets.size() > 1) extend_limb(shoot);
      if (!shoot.targets.empty()) finish_twig(shoot);
    }
    return std::move(skeleton_);
  }

 private:
  void add_segment(Shoot& shoot, double length) {
    if (skeleton_.size() == most_grown_segments) {
      throw InputError(
          fmt::format("the tree is still growing at {} segments. Use fewer twigs, or a longer segment_length "
                      "or twig_length",
                      most_grown_segments));
    }
    skeleton_.push_back(
        {.parent = shoot.parent, .start = shoot.tip, .end = shoot.tip + length * shoot.heading});
    shoot.parent = static_cast<int>(skeleton_.size()) - 1;
    shoot.tip = skeleton_.back().end;
    if (shoot.tip.z <= 0)
      throw InputError("a branch grows into the ground. Raise the crown's base, or let it sag or droop less");
  }

  void steer(Shoot& shoot, const Vec3& course, double crookedness) {
    constexpr double persistence = 0.55;
    const Vec3 smooth = normalized(persistence * shoot.heading + (1 - persistence) * course);
    shoot.heading = normalized(smooth + crookedness * random_offset(random_));
  }

  void extend_stem(Shoot& stem, double length) {
    const int segments = static_cast<int>(std::ceil(length / form_.segment_length));
    for (int segment = 0; segment < segments; ++segment) {
      steer(stem, skyward, 0.2 * form_.shoots.crookedness);
      add_segment(stem, length / segments);
    }
  }

  void extend_limb(Shoot& shoot) {
    const double length = clamp(0.15 * shoot.reach(), 0.3 * form_.shoots.twig_length, form_.segment_length);
    steer(shoot, shoot.course(), form_.shoots.crookedness);
    add_segment(shoot, length);
    // Targets that are very close, or already passed, would need a hairpin bend.
    std::erase_if(shoot.targets,
                  [&](const Vec3& target) { return dot(target - shoot.tip, shoot.heading) < 0.5 * length; });
    if (shoot.targets.size() > 1) fork(shoot);
  }

  void fork(Shoot& shoot) {
    // Judged partly by the heading, or a limb that kept shedding to one side would curl round.
    const Vec3 course = normalized(shoot.course() + shoot.heading);
    const auto bearing = [&](const Vec3& target) { return normalized(target - shoot.tip); };
    const Vec3 aside = bearing(std::ranges::min(
        shoot.targets, {}, [&](const Vec3& target) { return dot(bearing(target), course); }));
    if (dot(aside, course) > std::cos(form_.shoots.fork_angle)) return;

    Shoot side{.parent = shoot.parent, .tip = shoot.tip, .is_lateral = true};
    std::vector<Vec3> ahead;
    for (const Vec3& target : shoot.targets) {
      (dot(bearing(target), aside - course) > 0 ? side.targets : ahead).push_back(target);
    }
    shoot.targets = std::move(ahead);
    side.heading = normalized(side.course() + 0.2 * shoot.heading);
    waiting_.push_back(std::move(side));
  }

  void finish_twig(Shoot& shoot) {
    constexpr int segments = 2;
    const double length = clamp(shoot.reach(), 0.5 * form_.shoots.twig_length, form_.shoots.twig_length);
    const Vec3 course = shoot.course();
    const double rise = form_.shoots.light_seeking - (shoot.is_lateral ? form_.shoots.droop : 0);
    for (int segment = 1; segment <= segments; ++segment) {
      steer(shoot, course, form_.shoots.crookedness);
      shoot.heading = normalized(shoot.heading + segment * rise * skyward);
      add_segment(shoot, length / segments);
    }
  }

  const TreeForm& form_;
  Random random_;
  Skeleton skeleton_;
  std::vector<Shoot> waiting_;
};

// The pipe model: every length of wood is fed by its own pipe, which runs down to the ground.
void thicken(Skeleton& skeleton, const TreeForm& form) {
  std::vector<double> carried(skeleton.size());  // m
  for (std::size_t index = skeleton.size(); index-- > 0;) {
    // A tip also feeds the leafy shoots that are too fine to be segments.
    if (carried[index] == 0) carried[index] = 0.5 * form.shoots.twig_length;
    carried[index] += skeleton[index].length();
    if (index > 0) carried[skeleton[index].parent] += carried[index];
  }
  for (std::size_t index = 0; index < skeleton.size(); ++index) {
    skeleton[index].radius = form.stem_radius * std::pow(carried[index] / carried.front(), form.taper);
  }
}

}  // namespace

Skeleton grow(const TreeForm& form, std::uint64_t seed, double height) {
  Skeleton skeleton = Grower(form, seed).grow();
  thicken(skeleton, form);
  const double grown_height = bounds_of(skeleton).high.z;
  for (Cylinder& cylinder : skeleton) {
    // Dividing first leaves the top at exactly 1.
    cylinder.start = height * (cylinder.start / grown_height);
    cylinder.end = height * (cylinder.end / grown_height);
    cylinder.radius *= height / form.height;
  }
  return skeleton;
}

}  // namespace bough
