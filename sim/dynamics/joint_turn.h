#pragma once

#include "core/mat3.h"

namespace bough {

// Rotations are kept as their difference from the identity, so that a turn of a microradian keeps all its
// digits in a float. This is (1 + a)(1 + b) - 1.
BOUGH_KERNEL Mat3f then_turned(const Mat3f& a, const Mat3f& b) { return a + b + a * b; }

// A joint's rotation vector, and the matrices that go with it. Series stand in for sines and cosines: they
// vectorise, need no special case at zero, and hold up to half a turn.
class JointTurn {
 public:
  BOUGH_KERNEL explicit JointTurn(const Vec3f& angle) : angle_(angle), square_(dot(angle, angle)) {}

  // The rotation, less the identity.
  BOUGH_KERNEL Mat3f turn() const { return polynomial(1 - square_ * sine_term(), cosine_term()); }

  // The angular velocity that a rate of change of the vector gives, in the parent's axes.
  BOUGH_KERNEL Vec3f angular_velocity(const Vec3f& rate) const {
    const Vec3f across = cross(angle_, rate);
    return rate + cosine_term() * across + sine_term() * cross(angle_, across);
  }

  // The inverse transpose of that map, less the identity. It takes the derivative of an energy by the
  // rotation vector to a torque in the parent's axes.
  BOUGH_KERNEL Mat3f torque_map() const {
    // (1 - (x / 2) cot(x / 2)) / x^2
    return polynomial(
        0.5F, series(1 / 12.0, 1 / 720.0, 1 / 30240.0, 1 / 1209600.0, 1 / 47900160.0, 691 / 1307674368000.0));
  }

 private:
  template <class... Rest>
  BOUGH_KERNEL float series(double first, Rest... rest) const {
    if constexpr (sizeof...(rest) == 0) {
      return static_cast<float>(first);
    } else {
      return static_cast<float>(first) + square_ * series(rest...);
    }
  }

  // (1 - cos x) / x^2
  BOUGH_KERNEL float cosine_term() const {
    return series(1 / 2.0, -1 / 24.0, 1 / 720.0, -1 / 40320.0, 1 / 3628800.0, -1 / 479001600.0,
                  1 / 87178291200.0);
  }
  // (x - sin x) / x^3
  BOUGH_KERNEL float sine_term() const {
    return series(1 / 6.0, -1 / 120.0, 1 / 5040.0, -1 / 362880.0, 1 / 39916800.0, -1 / 6227020800.0,
                  1 / 1307674368000.0);
  }

  // first [angle] + second [angle]^2, where [a] b = a x b.
  BOUGH_KERNEL Mat3f polynomial(float first, float second) const {
    const Vec3f a = first * angle_;
    const Sym3f b = second * outer(angle_);
    return {{-(b.yy + b.zz), b.xy - a.z, b.xz + a.y},
            {b.xy + a.z, -(b.xx + b.zz), b.yz - a.x},
            {b.xz - a.y, b.yz + a.x, -(b.xx + b.yy)}};
  }

  Vec3f angle_;
  float square_;
};

}  // namespace bough
