#pragma once

#include <initializer_list>

#include "core/mat3.h"
#include "sim/tree/tree_mesh.h"

namespace bough {

// A rotation.
struct Quaternion {
  Vec3 v;
  double w = 1;

  // By a rotation vector (rad).
  static Quaternion by(const Vec3& turn) {
    return {std::sin(norm(turn) / 2) * normalized(turn), std::cos(norm(turn) / 2)};
  }

  // The least that takes one unit vector to another.
  static Quaternion between(const Vec3& from, const Vec3& to) {
    const double cosine = dot(from, to);
    return cosine < -1 + 1e-9 ? Quaternion{perpendicular(from), 0}
                              : Quaternion{cross(from, to), 1 + cosine}.unit();
  }

  // By Shepperd's method: of four multiples of the answer, the largest keeps its digits.
  static Quaternion of(const Mat3& m) {
    const Vec3 skewed{m.z.y - m.y.z, m.x.z - m.z.x, m.y.x - m.x.y};
    const double trace = m.x.x + m.y.y + m.z.z;
    const Mat3 rows = m + transpose(m) + Mat3::diagonal(1 - trace);
    Quaternion best{skewed, 1 + trace};
    for (const Quaternion& other :
         {Quaternion{rows.x, skewed.x}, Quaternion{rows.y, skewed.y}, Quaternion{rows.z, skewed.z}}) {
      if (other.dot_with(other) > best.dot_with(best)) best = other;
    }
    return best.unit();
  }

  double dot_with(const Quaternion& other) const { return dot(v, other.v) + w * other.w; }
  Quaternion inverse() const { return {-v, w}; }
  // With w no less than zero, so that neighbouring frames can be blended.
  Quaternion unit() const {
    const double size = std::copysign(std::sqrt(dot_with(*this)), w);
    return {v / size, w / size};
  }

  Vec3 operator()(const Vec3& point) const { return point + 2.0 * cross(v, cross(v, point) + w * point); }
  friend Quaternion operator*(const Quaternion& a, const Quaternion& b) {
    return {a.w * b.v + b.w * a.v + cross(a.v, b.v), a.w * b.w - dot(a.v, b.v)};
  }
};

// Rigid pieces, each hinged on its parent, with a looping animation or none.
struct Armature {
  struct Joint {
    std::string name;
    int parent = -1;          // an earlier joint
    Vec3 pivot;               // m, at rest
    Vec3 direction{0, 0, 1};  // a unit vector along its wood, at rest
  };

  std::vector<Joint> joints;
  std::vector<Binding> bindings;  // for each vertex
  double rate = 30;               // frames a second; the first follows the last
  // For each frame and joint: from rest, in the asset's axes rather than the parent's.
  std::vector<std::vector<Quaternion>> turns;

  // m, where the pivots are after those turns.
  std::vector<Vec3> pivots_after(std::span<const Quaternion> frame) const {
    std::vector<Vec3> moved;
    moved.reserve(joints.size());
    for (const auto& [name, parent, pivot, direction] : joints)
      moved.push_back(parent < 0 ? pivot : moved[parent] + frame[parent](pivot - joints[parent].pivot));
    return moved;
  }
};

}  // namespace bough
