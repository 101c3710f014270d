#pragma once

#include <cstdint>
#include <vector>

#include "core/mat3.h"

namespace bough {

// Where one plant stands.
struct ScatterPoint {
  Vec3 position;                       // m
  Vec3f normal{0, 0, 1}, up{0, 0, 1};  // of the surface, and of the plant
  float yaw_deg = 0, scale = 1;
  int tree = 0;           // among its scatter's
  float width_scale = 1;  // a further factor on its radii and its plan, which gives a surveyed stem its dbh
  // Its place in the lattice or the stem map. All its random numbers follow from this and the seed, so
  // nothing depends on the order in which points are made.
  std::int64_t cell = 0;
};

using ScatterPoints = std::vector<ScatterPoint>;

// From a plant's axes to the world's: its up, and a yaw about that.
inline Mat3 axes_of(const ScatterPoint& point) {
  const Vec3 up = normalized(point.up.as<double>());
  const Vec3 hinge = std::hypot(up.x, up.y) > 0 ? normalized(Vec3{-up.y, up.x, 0}) : Vec3{1, 0, 0};
  const double tilt = std::atan2(std::hypot(up.x, up.y), up.z);
  const auto yaw = Yaw<double>::by(radians(point.yaw_deg));
  return transpose(Mat3{rotated(yaw({1, 0, 0}), hinge, tilt), rotated(yaw({0, 1, 0}), hinge, tilt), up});
}

}  // namespace bough
