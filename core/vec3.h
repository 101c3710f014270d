#pragma once

#include <cmath>
#include <limits>
#include <numbers>
#include <type_traits>

#include "core/portable.h"

namespace bough {

inline constexpr double pi = std::numbers::pi;

constexpr double radians(double degrees) { return degrees * pi / 180; }

// A plain struct rather than Eigen's: it vectorises across loop iterations and compiles in no time.
template <class T>
struct Vector3 {
  T x{}, y{}, z{};

  BOUGH_KERNEL constexpr T& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  BOUGH_KERNEL constexpr T operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }

  template <class U>
  BOUGH_KERNEL constexpr Vector3<U> as() const {
    return {static_cast<U>(x), static_cast<U>(y), static_cast<U>(z)};
  }

  BOUGH_KERNEL friend constexpr Vector3 operator+(const Vector3& a, const Vector3& b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
  }
  BOUGH_KERNEL friend constexpr Vector3 operator-(const Vector3& a, const Vector3& b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
  }
  BOUGH_KERNEL friend constexpr Vector3 operator-(const Vector3& a) { return {-a.x, -a.y, -a.z}; }
  BOUGH_KERNEL friend constexpr Vector3 operator*(T s, const Vector3& a) {
    return {s * a.x, s * a.y, s * a.z};
  }
  BOUGH_KERNEL friend constexpr Vector3 operator/(const Vector3& a, T s) {
    return {a.x / s, a.y / s, a.z / s};
  }
  BOUGH_KERNEL constexpr Vector3& operator+=(const Vector3& b) { return *this = *this + b; }
  BOUGH_KERNEL constexpr Vector3& operator-=(const Vector3& b) { return *this = *this - b; }
  bool operator==(const Vector3&) const = default;
};

using Vec3 = Vector3<double>;
using Vec3f = Vector3<float>;
using Index3 = Vector3<int>;

template <class T>
BOUGH_KERNEL constexpr T dot(const Vector3<T>& a, const Vector3<T>& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

template <class T>
BOUGH_KERNEL constexpr Vector3<T> cross(const Vector3<T>& a, const Vector3<T>& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

template <class T>
BOUGH_KERNEL T norm(const Vector3<T>& a) {
  return std::sqrt(dot(a, a));
}

// The zero vector stays zero.
template <class T>
BOUGH_KERNEL Vector3<T> normalized(const Vector3<T>& a) {
  return a / max(norm(a), std::numeric_limits<T>::min());
}

// Some unit vector at right angles to a unit vector.
template <class T>
Vector3<T> perpendicular(const Vector3<T>& a) {
  return normalized(cross(a, std::abs(a.z) < T(0.9) ? Vector3<T>{0, 0, 1} : Vector3<T>{1, 0, 0}));
}

// How far a point moves when it turns by `angle` (rad) about a unit axis through the origin.
template <class T>
Vector3<T> rotation_offset(const Vector3<T>& point, const Vector3<T>& axis, std::type_identity_t<T> angle) {
  const Vector3<T> sideways = cross(axis, point);
  const T sine = std::sin(angle / 2);
  return 2 * sine * (std::cos(angle / 2) * sideways + sine * cross(axis, sideways));
}

template <class T>
Vector3<T> rotated(const Vector3<T>& point, const Vector3<T>& axis, std::type_identity_t<T> angle) {
  return point + rotation_offset(point, axis, angle);
}

// A turn about the vertical.
template <class T>
struct Yaw {
  T cosine = 1, sine = 0;

  static Yaw by(double angle) { return {static_cast<T>(std::cos(angle)), static_cast<T>(std::sin(angle))}; }
  Yaw inverse() const { return {cosine, -sine}; }

  template <class U>
  Yaw<U> as() const {
    return {static_cast<U>(cosine), static_cast<U>(sine)};
  }

  BOUGH_KERNEL Vector3<T> operator()(const Vector3<T>& a) const {
    return {cosine * a.x - sine * a.y, sine * a.x + cosine * a.y, a.z};
  }
};

// An axis-aligned box, empty until it includes a point.
struct Bounds {
  static constexpr double far = std::numeric_limits<double>::infinity();
  Vec3 low{far, far, far};
  Vec3 high{-far, -far, -far};

  void include(const Vec3& point) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = min(low[axis], point[axis]);
      high[axis] = max(high[axis], point[axis]);
    }
  }
  void include(const Bounds& other) {
    if (other.empty()) return;
    include(other.low);
    include(other.high);
  }
  bool empty() const { return low.x > high.x; }
  bool contains(const Vec3& p) const {
    return p.x >= low.x && p.y >= low.y && p.z >= low.z && p.x <= high.x && p.y <= high.y && p.z <= high.z;
  }
  Vec3 size() const { return high - low; }
  Vec3 centre() const { return 0.5 * (low + high); }
  double longest_side() const { return max(size().x, max(size().y, size().z)); }
};

// The bounds of a box once it has been turned.
inline Bounds turned(const Bounds& box, const Yaw<double>& yaw) {
  Bounds result;
  for (const double x : {box.low.x, box.high.x}) {
    result.include(yaw({x, box.low.y, box.low.z}));
    result.include(yaw({x, box.high.y, box.high.z}));
  }
  return result;
}

}  // namespace bough
