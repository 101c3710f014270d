#pragma once

// One link's part of a step, in its model's axes. docs/dynamics.md derives it.
//
// BDF2 says y = base + b dy/dt at the end of the step, with base = (4 y_now - y_before) / 3 and
// b = 2 dt / 3. It is applied to the joints' angles and to the links' momenta, linearised at the
// prediction that the joints keep their rates, and solved for the changes of velocity by the
// articulated-body algorithm: predict() outward, eliminate() inward, correct() outward.
//
// Local structs here are not const: GCC 12 keeps const ones in memory, and then cannot vectorise.

#include "sim/dynamics/air_load.h"
#include "sim/dynamics/joint_turn.h"

namespace bough {

// As in Link. The default is an empty lane, which stays still and passes nothing on.
struct LinkConstants {
  Vec3f offset, axis;
  float half_length = 0;
  float mass = 0, inertia_along = 0, inertia_across = 0;
  Sym3f stiffness = Sym3f::diagonal(1);
  Vec3f weight_lever;
  Vec3f carried_lever;  // kg m: the weight levers of it and of all beyond it
  DragFactors drag;
  Vec3f rest_centre;       // m
  float per_strength = 0;  // 1/(N m), of the bending moment that breaks it
};

// Of one copy, in its model's axes and lengths. A tree s times as large in the same wood and wind moves as
// the model would if time ran 1 / s as fast and gravity were s times as strong. Velocities are then the same
// in both, forces go as s^2, and impulses and moments as s^3. With radii g times as large, it moves as the
// model would with wood g^2 times as stiff that had 1 / g of the drag, and its loads go as g^2.
struct StepConstants {
  float dt = 0, b = 0;  // s
  Vec3f gravity;        // m/s^2
  // See Damping. `lag` is the part of an arm's stretch that is left after relaxing for b.
  float dashpot = 0, weight = 0, lag = 0;
  float stirring = 0;                  // m/s: see stirring_speed()
  float stiffness = 1, wood_drag = 1;  // factors on the model's
};

// What BDF2 integrates.
struct JointState {
  Vec3f angle;                  // rad, the joint's rotation vector in its parent's rest axes
  Vec3f first_arm, second_arm;  // rad, of the damping: one relaxes toward the angle, and one toward the rest
};

struct BodyState {
  Vec3f velocity;  // m/s, of the centre
  Vec3f momentum;  // kg m^2/s, angular, about the centre
};

BOUGH_KERNEL Vec3f next_base(const Vec3f& next, const Vec3f& now) { return next + (1.0F / 3) * (next - now); }

BOUGH_KERNEL JointState next_base(const JointState& next, const JointState& now) {
  return {next_base(next.angle, now.angle), next_base(next.first_arm, now.first_arm),
          next_base(next.second_arm, now.second_arm)};
}

BOUGH_KERNEL BodyState next_base(const BodyState& next, const BodyState& now) {
  return {next_base(next.velocity, now.velocity), next_base(next.momentum, now.momentum)};
}

// The angle that, times the model's stiffness, gives the joint's torque with its damping.
BOUGH_KERNEL Vec3f effective_angle(const StepConstants& k, const Vec3f& angle, const Vec3f& rate,
                                   const Vec3f& stretch) {
  return k.stiffness * (angle + k.dashpot * rate + k.weight * stretch);
}

BOUGH_KERNEL Vec3f effective_angle(const StepConstants& k, const JointState& now, const Vec3f& rate) {
  return effective_angle(k, now.angle, rate, now.angle - now.first_arm - now.second_arm);
}

// A velocity, or a change of one, at a pivot.
struct Twist {
  Vec3f angular, linear;

  BOUGH_KERNEL Vec3f at(const Vec3f& lever) const { return linear + cross(angular, lever); }
};

struct Frame {
  Mat3f turn;   // the rotation from rest, less the identity
  Vec3f shift;  // m, of the pivot from rest
  Twist twist;
};

struct Hinge {
  Mat3f torque_map;  // as in JointTurn but to the model's axes, less the identity
  Vec3f lever;       // m, from the parent's pivot
};

struct Prediction {
  Frame frame;
  Hinge hinge;
};

BOUGH_KERNEL Prediction predict(const Frame& parent, const Vec3f& offset, const Vec3f& angle,
                                const Vec3f& rate) {
  const JointTurn joint(angle);
  Vec3f moved = parent.turn * offset;
  Vec3f lever = offset + moved;
  Vec3f relative = joint.angular_velocity(rate);
  return {{then_turned(parent.turn, joint.turn()),
           parent.shift + moved,
           {parent.twist.angular + relative + parent.turn * relative, parent.twist.at(lever)}},
          {then_turned(parent.turn, joint.torque_map()), lever}};
}

// How a link and all beyond it answer a change of twist at its pivot, with no help from its joint:
//   [inertia     coupling] [angular]   [angular_impulse]
//   [coupling^T  mass    ] [linear ] = [impulse        ]
struct ArticulatedBody {
  Sym3f inertia;
  Mat3f coupling;
  Sym3f mass;
  Vec3f angular_impulse, impulse;
  Vec3f outside_force;  // N

  BOUGH_KERNEL friend ArticulatedBody operator+(const ArticulatedBody& a, const ArticulatedBody& b) {
    return {a.inertia + b.inertia, a.coupling + b.coupling,
            a.mass + b.mass,       a.angular_impulse + b.angular_impulse,
            a.impulse + b.impulse, a.outside_force + b.outside_force};
  }

  // The same, about a point from which `lever` leads to the old one.
  BOUGH_KERNEL ArticulatedBody seen_from(const Vec3f& lever) const {
    Mat3f moved = coupling + cross(lever, mass.full());
    return {inertia + Sym3f::from(cross(lever, transpose(coupling)) - cross(moved, lever)),
            moved,
            mass,
            angular_impulse + cross(lever, impulse),
            impulse,
            outside_force};
  }
};

// A force from outside, on a link.
struct Tug {
  Vec3f force;      // N
  float lever = 0;  // m along the link, from its pivot
};

// Gravity's whole effect on a link, in N m.
BOUGH_KERNEL Vec3f weight_couple(const StepConstants& k, const LinkConstants& link, const Mat3f& turn) {
  return cross(turn * link.weight_lever, k.gravity);
}

// A segment's mass and drag, about its pivot. `beyond` is the outside force on all that it carries.
BOUGH_KERNEL ArticulatedBody free_link(const StepConstants& k, const LinkConstants& link, const Twist& twist,
                                       const BodyState& base, const Vec3f& axis, const Drag& drag,
                                       const Vec3f& beyond) {
  Vec3f centre = link.half_length * axis;
  Sym3f inertia = axial_tensor(axis, link.inertia_along, link.inertia_across);
  // A twig that streams in the wind is held straight by its tension, far more stiffly than by its wood.
  const float tension = square(k.b) * max(0.0F, dot(centre, 2.0F * beyond + drag.force));
  // A whipping twig's swing leaks into a rotation about its own axis, against which it has almost no inertia.
  // The leak goes as the square of the angle swept in a step.
  Vec3f swept = k.b * cross(twist.angular, axis);
  const float whipping = dot(swept, swept) * (link.inertia_across + link.mass * square(link.half_length));

  Sym3f mass = Sym3f::diagonal(link.mass) + k.b * drag.slope;
  Mat3f coupling = cross(centre, mass.full());
  Vec3f impulse = k.b * drag.force + link.mass * (base.velocity - twist.at(centre));
  return {inertia + axial_tensor(axis, whipping, tension) - Sym3f::from(cross(coupling, centre)),
          coupling,
          mass,
          (base.momentum - inertia * twist.angular) + cross(centre, impulse),
          impulse,
          drag.force};
}

// The joint's impulse on its link is `impulse - resistance * (the change of the joint's angular velocity)`.
struct Spring {
  Vec3f impulse;
  Sym3f resistance;
};

// N m. A given shape has sagged already, whichever way its copy leans, and this holds it there.
BOUGH_KERNEL Vec3f holding_torque(const StepConstants& k, const LinkConstants& link) {
  return cross(k.gravity, link.carried_lever);
}

// The torque on a link from its joint, less the holding torque at rest.
BOUGH_KERNEL Vec3f joint_torque(const StepConstants& k, const LinkConstants& link, const Mat3f& torque_map,
                                const Vec3f& effective) {
  Vec3f elastic = link.stiffness * effective;
  return torque_map * (holding_torque(k, link) - elastic) - elastic;
}

// (N m)^2: the parts of a joint's whole torque that lie across its link, and along it.
struct SquareMoments {
  float bend = 0, twist = 0;

  BOUGH_KERNEL SquareMoments raised_to(const SquareMoments& other, float factor) const {
    return {max(bend, factor * other.bend), max(twist, factor * other.twist)};
  }
};

// The link's axis is in the map's axes.
BOUGH_KERNEL SquareMoments square_moments(const StepConstants& k, const LinkConstants& link,
                                          const Mat3f& torque_map, const Vec3f& axis,
                                          const Vec3f& effective) {
  Vec3f torque = holding_torque(k, link) + joint_torque(k, link, torque_map, effective);
  const float twist = dot(torque, axis);
  Vec3f bend = torque - twist * axis;
  return {dot(bend, bend), square(twist)};
}

BOUGH_KERNEL Spring spring_of(const StepConstants& k, const LinkConstants& link, const Hinge& hinge,
                              const JointState& base, const Vec3f& rate) {
  Vec3f angle = base.angle + k.b * rate;
  Vec3f effective =
      effective_angle(k, angle, rate, k.lag * (k.lag * (angle - base.first_arm) - base.second_arm));
  const float per_rate = k.stiffness * (k.dashpot + k.b * (1 + k.weight * square(k.lag)));
  Mat3f to_world = hinge.torque_map + Mat3f::diagonal(1);
  Vec3f torque = joint_torque(k, link, hinge.torque_map, effective);
  // A joint's torque turns with it, which couples bend to twist about as stiffly as the torque is large. Wood
  // is so soft in twist that a sharply bent twig would whirl away if that were left to the prediction.
  const float turning = square(k.b) * std::sqrt(dot(torque, torque));
  return {k.b * torque, k.b * per_rate * Sym3f::from(to_world * link.stiffness.full() * transpose(to_world)) +
                            Sym3f::diagonal(turning)};
}

// The change of a joint's angular velocity, given the change of twist that its parent brings to the pivot.
struct JointResponse {
  Vec3f unforced;
  Mat3f per_angular, per_linear;

  BOUGH_KERNEL Vec3f to(const Twist& carried) const {
    return unforced - per_angular * carried.angular - per_linear * carried.linear;
  }
};

struct Elimination {
  JointResponse response;
  ArticulatedBody passed;  // what the parent feels through the joint, still about this link's pivot
};

// Written as products, which unlike the textbook's differences do not cancel at a very soft joint.
BOUGH_KERNEL Elimination eliminate(const ArticulatedBody& tree, const Spring& spring) {
  Mat3f yield = inverse(tree.inertia + spring.resistance).full();
  JointResponse response{yield * (tree.angular_impulse + spring.impulse), yield * tree.inertia.full(),
                         yield * tree.coupling};
  Mat3f resistance = spring.resistance.full();
  return {response,
          {Sym3f::from(resistance * response.per_angular), resistance * response.per_linear,
           tree.mass - Sym3f::from(transpose(tree.coupling) * response.per_linear),
           resistance * response.unforced - spring.impulse, tree.impulse - response.unforced * tree.coupling,
           tree.outside_force}};
}

// The states at the end of the step, from the corrected rate and twist.
BOUGH_KERNEL JointState correct(const StepConstants& k, const JointState& base, const Vec3f& rate) {
  Vec3f angle = base.angle + k.b * rate;
  Vec3f stretch = k.lag * (angle - base.first_arm);
  return {angle, angle - stretch, stretch - k.lag * (stretch - base.second_arm)};
}

BOUGH_KERNEL BodyState correct(const LinkConstants& link, const Vec3f& axis, const Twist& twist) {
  float along = (link.inertia_along - link.inertia_across) * dot(axis, twist.angular);
  return {twist.at(link.half_length * axis), link.inertia_across * twist.angular + along * axis};
}

}  // namespace bough
