#pragma once

#include "sim/import/mesh/mesh_model.h"

namespace bough {

// How a blade bends if it was not fitted.
inline constexpr double usual_blade_bend = radians(20);  // of its tip about its base
inline constexpr double usual_blade_exponent = 1.5;      // of the speed

// What a bend may do before it is seen: take a vertex down by this share of its height, and open a gap of
// this many times unseen_length() between a leaf and its stalk.
inline constexpr double most_blade_dip = 0.6, widest_gap_over_unseen = 2;

// rad: the turn up to which an edge of that length is not seen to stretch. For each radian, `shear` is how
// far its ends move against each other, and `pull` (m^2) the product of that motion with the edge. All else
// is in m.
inline double widest_turn(double length, double unseen, double pull, double shear) {
  constexpr double most_strain = 0.15;
  const double room = max(2 * most_strain * length * (length + unseen), 1e-30);  // m^2
  return room / max(pull + std::sqrt(square(pull) + room * square(shear)), 1e-3 * room);
}

// What bends as one in a clump of grass.
struct GrassBlade {
  std::vector<int> vertices;
  Bounds bounds;
  Bounds base;  // of the lowest quarter of its points
  Vec3 pivot;   // the middle of those

  // Repeated points count once.
  void take_base_from(std::vector<Vec3> points);

  // From 0 at its lowest to 1 at its highest; or the other way, if it hangs.
  float ramp_at(const Vec3& point, bool hangs) const {
    const double held = hangs ? bounds.high.z : bounds.low.z;
    return bounds.size().z > 0 ? static_cast<float>(std::abs(point.z - held) / bounds.size().z) : 0;
  }
};

// Its connected pieces. The model's repeated vertices are merged.
std::vector<GrassBlade> find_blades(MeshModel& model);

}  // namespace bough
