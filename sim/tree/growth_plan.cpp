#include "sim/tree/growth_plan.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace bough {
namespace {

constexpr Vec3 up{0, 0, 1};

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
    lobes_.front() = up;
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
  const Vec3 centre = crown.widest_at * depth * up;
  const Lobes lobes(random);
  LimbPlan plan{.height = crown.base, .heading = up};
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
  plans.push_back({crown.base + length, up});
  for (const Vec3& target : spreading_crown(form, random).targets) {
    const auto from_foot = [&](const LimbPlan& plan) { return target - (plan.height - crown.base) * up; };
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
  const Vec3 sideways = normalized(cross(up, heading));
  const auto place = [&](double along, double across, double lift) {
    return length * (along * heading + across * sideways + (sag * along * (along - 1) + lift) * up);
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
  plans.push_back({top_whorl, up, {(form.height - top_whorl) * up}});
  return plans;
}

}  // namespace

std::vector<LimbPlan> plan_crown(const TreeForm& form, Random& random) {
  if (form.crown.twigs == 0) return {{.height = form.height, .heading = up}};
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
