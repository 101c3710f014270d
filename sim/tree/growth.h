#pragma once

#include <cstdint>
#include <vector>

#include "core/random.h"
#include "sim/tree/skeleton.h"

namespace bough {

// The space that a tree's twigs fill.
struct CrownForm {
  int twigs = 0;
  double base = 0;        // m, the height of the first branch
  double radius = 0;      // m
  double widest_at = 0;   // as a share of the crown's depth, from below
  double roundness = 2;   // of the top: 1 is a cone, 2 a dome
  double unevenness = 0;  // the share of its reach that a part of the crown may lose
  int whorls = 0;         // along a conifer's leader
  int limbs_per_whorl = 0;
  double sag = 0.2;   // of a whorl's limb: its middle lies a quarter of this share of its length too low
  int limbs = 0;      // along a broadleaf's leader; with none and no whorls, the stem dissolves at once
  double leader = 0;  // the share of the crown's depth over which those limbs leave it
  double lowest_limb_deg = 0, highest_limb_deg = 45;  // above the level, as they leave the leader
};

// How a shoot finds its way into the crown.
struct ShootForm {
  double fork_angle = 0;     // rad; it forks when a twig to come lies further than this off its course
  double crookedness = 0;    // rad, the greatest random bend at a joint
  double light_seeking = 0;  // rad, the upward bend at each joint of a twig
  double droop = 0;          // rad, the downward bend at each joint of a side twig
  double twig_length = 0;    // m
};

struct TreeForm {
  double height = 0;          // m
  double stem_radius = 0;     // m, at the base
  double segment_length = 0;  // m, in the stem and limbs; twigs have shorter ones
  double taper = 0;  // radius ~ (length of wood carried)^taper: 0 is none; at 0.5 forks keep their area
  CrownForm crown;
  ShootForm shoots;
};

// Its base is at the origin and its top at exactly `height` (m), to which the whole form is scaled. Throws
// an InputError, which names no file, if the form reaches into the ground or takes too many segments.
Skeleton grow(const TreeForm& form, std::uint64_t seed, double height);

// A limb before it has grown: where it leaves the stem, and the places that its twigs will make for.
struct LimbPlan {
  double height = 0;          // m
  Vec3 heading;               // as it leaves the stem
  std::vector<Vec3> targets;  // m, from the limb's foot
};

// From the lowest limb up. The last one continues the stem.
std::vector<LimbPlan> plan_crown(const TreeForm& form, Random& random);

// Uniform in the unit ball.
Vec3 random_offset(Random& random);

}  // namespace bough
