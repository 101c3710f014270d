#pragma once

#include "sim/import/mesh/mesh_model.h"

namespace bough {

// How a blade bends if it was not fitted.
inline constexpr double usual_blade_bend = radians(20);  // of its tip about its base
inline constexpr double usual_blade_exponent = 1.5;      // of the speed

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
