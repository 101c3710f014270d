#pragma once

// The roots and their soil: a massless, rigid-plastic hinge between the ground and the first joint. It tilts
// about the model's x and y. docs/damage.md has its law.

#include "sim/dynamics/link_equations.h"
#include "sim/tree/stand.h"

namespace bough {

struct Anchorage {
  static constexpr float yield_share = 0.6F;  // of the moment, at which it starts to tilt
  static constexpr auto torn_out = static_cast<float>(radians(40));  // where it holds nothing any more

  float moment = 0;      // N m, the most that it holds; zero if it holds for ever
  float giving_way = 0;  // rad, where it does so

  // Plates of one size are taken to be alike in stiffness, so a weaker one gives way sooner.
  static Anchorage of(const Stand& stand) {
    return {static_cast<float>(stand.uprooting_moment()),
            static_cast<float>(radians(min(2 * stand.tree.wood.anchorage / 160, 10.0)))};
  }
};

struct RootPlate {
  Vec3f angle, base;   // rad, as a JointState's is now and for BDF2
  Vec3f rate, solved;  // rad/s: as predicted, and at the end of the step
  float widest = 0;    // rad, so far

  BOUGH_KERNEL Frame predicted(const StepConstants& k) const {
    return predict({}, {}, base + k.b * rate, rate).frame;
  }
  BOUGH_KERNEL Twist change(const StepConstants& k) const {
    return {JointTurn(base + k.b * rate).angular_velocity(solved - rate), {}};
  }
  BOUGH_KERNEL RootPlate corrected(const StepConstants& k) const {
    Vec3f next = base + k.b * solved;
    return {next, next_base(next, angle), solved, solved, max(widest, norm(next))};
  }

  // Its rate under the tree. It sticks if it can, and otherwise slips
  // against all that it holds. As the roots tear, they also cease to hold the tree's weight at rest.
  BOUGH_KERNEL Vec3f rate_under(const ArticulatedBody& tree, const StepConstants& k,
                                const Anchorage& anchorage, const Vec3f& holding) const {
    const float intact =
        clamp((Anchorage::torn_out - widest) / (Anchorage::torn_out - anchorage.giving_way), 0.0F, 1.0F);
    const float hardened =
        Anchorage::yield_share + (1 - Anchorage::yield_share) * widest / anchorage.giving_way;
    const float held = k.b * anchorage.moment * min(hardened, intact);
    const JointTurn joint(base + k.b * rate);
    Vec3f x = joint.angular_velocity({1, 0, 0});
    Vec3f y = joint.angular_velocity({0, 1, 0});
    Vec3f impulse =
        tree.angular_impulse + tree.inertia * joint.angular_velocity(rate) - k.b * (1 - intact) * holding;
    Vec3f drive{dot(x, impulse), dot(y, impulse), 0};
    const float xx = dot(x, tree.inertia * x);
    if (norm(drive) <= held || xx == 0) return {};
    return (1 - held / norm(drive)) *
           (inverse(Sym3f{xx, dot(y, tree.inertia * y), xx, dot(x, tree.inertia * y), 0, 0}) * drive);
  }
};

}  // namespace bough
