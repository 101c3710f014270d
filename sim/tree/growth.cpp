// A tree is grown toward targets scattered through its crown. Each shoot steers for the targets that it
// owns, and forks whenever some fall too far to one side, handing those to the new shoot.

#include "sim/tree/growth.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/error.h"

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

constexpr Vec3 upward{0, 0, 1};

// The crown's radius, as a share of its greatest, at a share of its depth from below.
double outline(const CrownForm& crown, double level) {
  if (level < crown.widest_at) return std::sqrt(1 - 0.8 * square(1 - level / crown.widest_at));
  const double above = (level - crown.widest_at) / (1 - crown.widest_at);
  return std::pow(1 - std::pow(above, crown.roundness), 1 / crown.roundness);
}

// The billows of a broadleaf's crown: it reaches furthest along a few random directions.
class Lobes {
 public:
  explicit Lobes(Random& random) {
    for (Vec3& lobe : lobes_) lobe = normalized(random_offset(random));
    lobes_.front() = upward;
  }

  // 0 on a lobe, and up to 1 in the hollows between them.
  double hollowness(const Vec3& direction) const {
    constexpr double lobe_width = 0.6;  // rad
    double nearest = lobe_width;
    for (const Vec3& lobe : lobes_) nearest = min(nearest, norm(direction - lobe));
    return square(nearest / lobe_width);
  }

 private:
  std::array<Vec3, 20> lobes_;
};

LimbPlan spreading_crown(const TreeForm& form, Random& random) {
  const CrownForm& crown = form.crown;
  const double depth = form.height - crown.base;
  const Vec3 centre = crown.widest_at * depth * upward;
  const Lobes lobes(random);
  LimbPlan plan{.height = crown.base, .heading = upward};
  while (std::ssize(plan.targets) < crown.twigs) {
    const Vec3 place{random.uniform(-1, 1), random.uniform(-1, 1), random.uniform()};
    if (std::hypot(place.x, place.y) > outline(crown, place.z)) continue;
    // Twigs die in the shade, so most are near the outside.
    const double rise = max(0.0, (place.z - crown.widest_at) / (1 - crown.widest_at));
    if (random.uniform() > square(place.x) + square(place.y) + square(rise)) continue;
    const Vec3 outward = Vec3{crown.radius * place.x, crown.radius * place.y, depth * place.z} - centre;
    plan.targets.push_back(centre + (1 - crown.unevenness * lobes.hollowness(normalized(outward))) * outward);
  }
  return plan;
}

// Young limbs at the top point up; age and weight have brought the lowest down.
double limb_elevation_deg(const CrownForm& crown, double level) {
  return crown.lowest_limb_deg + (crown.highest_limb_deg - crown.lowest_limb_deg) * level * std::sqrt(level);
}

Vec3 limb_heading(double azimuth, double elevation) {
  return Yaw<double>::by(azimuth)({std::cos(elevation), 0, std::sin(elevation)});
}

// A broadleaf whose stem runs on into the crown. Each target goes to the limb that points most nearly at it.
std::vector<LimbPlan> crown_with_leader(const TreeForm& form, Random& random) {
  constexpr double golden_angle = 2.4;  // rad, which keeps a limb clear of those below it
  const CrownForm& crown = form.crown;
  const double length = crown.leader * (form.height - crown.base);
  const double first_azimuth = random.uniform(0, 2 * pi);
  std::vector<LimbPlan> plans;
  for (int limb = 0; limb < crown.limbs; ++limb) {
    const double level = (limb + random.uniform(0, 0.5)) / crown.limbs;
    const double azimuth = first_azimuth + golden_angle * limb + random.uniform(-0.3, 0.3);
    plans.push_back(
        {crown.base + level * length, limb_heading(azimuth, radians(limb_elevation_deg(crown, level)))});
  }
  plans.push_back({crown.base + length, upward});
  for (const Vec3& target : spreading_crown(form, random).targets) {
    const auto from_foot = [&](const LimbPlan& plan) { return target - (plan.height - crown.base) * upward; };
    // The nearer of two that point alike, or low limbs would run up through the whole crown.
    const auto detour = [&](const LimbPlan& plan) {
      return norm(from_foot(plan)) - 0.9 * dot(from_foot(plan), plan.heading);
    };
    LimbPlan& plan = *std::ranges::min_element(plans, {}, detour);
    plan.targets.push_back(from_foot(plan));
  }
  return plans;
}

// A conifer's limb: a flat, leaf-shaped spray that sags and turns up at its end.
std::vector<Vec3> spray(const Vec3& heading, double length, double sag, int twigs, Random& random) {
  const Vec3 sideways = normalized(cross(upward, heading));
  const auto place = [&](double along, double across, double lift) {
    return length * (along * heading + across * sideways + (sag * along * (along - 1) + lift) * upward);
  };
  std::vector<Vec3> targets{place(1, 0, 0.03)};
  for (int twig = 1; twig < twigs; ++twig) {
    const double along = 0.3 + 0.65 * (twig - random.uniform()) / (twigs - 1);
    const double half_width = 0.3 * std::sin(pi * along) + 0.04;
    const double across = (twig % 2 == 0 ? 1 : -1) * half_width * random.uniform(0.5, 1);
    targets.push_back(place(along, across, random.uniform(-0.05, 0.05)));
  }
  return targets;
}

std::vector<LimbPlan> whorled_crown(const TreeForm& form, Random& random) {
  const CrownForm& crown = form.crown;
  const double depth = form.height - crown.base;
  double total_reach = 0;
  for (int whorl = 0; whorl < crown.whorls; ++whorl) {
    total_reach += crown.limbs_per_whorl * outline(crown, static_cast<double>(whorl) / crown.whorls);
  }

  std::vector<LimbPlan> plans;
  for (int whorl = 0; whorl < crown.whorls; ++whorl) {
    const double level = (whorl + random.uniform(0, 0.3)) / crown.whorls;
    const double first_azimuth = random.uniform(0, 2 * pi);
    for (int limb = 0; limb < crown.limbs_per_whorl; ++limb) {
      const double azimuth =
          first_azimuth + 2 * pi * (limb + random.uniform(-0.2, 0.2)) / crown.limbs_per_whorl;
      const Vec3 heading =
          limb_heading(azimuth, radians(limb_elevation_deg(crown, level) + random.uniform(-10, 10)));
      const double reach = outline(crown, level);
      const double length = crown.radius * reach * (1 - crown.unevenness * random.uniform());
      const int twigs = static_cast<int>(std::lround(crown.twigs * reach / total_reach));
      plans.push_back(
          {crown.base + level * depth, heading, spray(heading, length, crown.sag, twigs, random)});
    }
  }
  const double top_whorl = plans.back().height;
  plans.push_back({top_whorl, upward, {(form.height - top_whorl) * upward}});
  return plans;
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

std::vector<LimbPlan> plan_crown(const TreeForm& form, Random& random) {
  if (form.crown.twigs == 0) return {{.height = form.height, .heading = upward}};
  if (form.crown.whorls > 0) return whorled_crown(form, random);
  if (form.crown.limbs > 0) return crown_with_leader(form, random);
  return {spreading_crown(form, random)};
}

Vec3 random_offset(Random& random) {
  while (true) {
    const Vec3 point{random.uniform(-1, 1), random.uniform(-1, 1), random.uniform(-1, 1)};
    if (dot(point, point) <= 1) return point;
  }
}

}  // namespace bough
