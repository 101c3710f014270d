#pragma once

#include "sim/import/mesh/mesh_model.h"

namespace bough {

// How a blade bends if it was not fitted.
inline constexpr double usual_blade_bend = radians(20);  // of its tip about its base
inline constexpr double usual_blade_exponent = 1.5;      // of the speed

// A connected piece of a clump of grass.
struct GrassBlade {
  std::vector<int> vertices;
  Bounds bounds;
  Vec3 pivot;  // the middle of the lowest quarter of its points

  // From 0 at its lowest to 1 at its highest.
  float ramp_at(const Vec3& point) const {
    return bounds.size().z > 0 ? static_cast<float>((point.z - bounds.low.z) / bounds.size().z) : 0;
  }
};

// The model's repeated vertices are merged.
std::vector<GrassBlade> find_blades(MeshModel& model);

}  // namespace bough
