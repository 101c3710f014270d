#pragma once

#include <functional>

#include "fluid/grid.h"
#include "fluid/wind.h"

namespace bough {

// The nearest solid surface to a place.
struct Wall {
  double distance = 0;  // m, negative within the solid
  Vec3 normal;          // outward
};

// What is solid above the floor of the box, in the tunnel's axes. Several threads may ask at once.
struct Land {
  std::function<Wall(const Vec3&)> wall_at;
  std::function<double(const Vec3&)> ground_at;  // the z from which the wind's profile rises
  double top = 0;                                // m; all above it is air
  // The ground's mean rise from each side of the box to the opposite one, in m/m. The undisturbed wind climbs
  // with it, or the box would be a nozzle.
  Vec3 slope;

  // Of a horizontal wind.
  Vec3 climbing(const Vec3& wind) const { return {wind.x, wind.y, slope.x * wind.x + slope.y * wind.y}; }
};

// m, of the cell round a face in layer k.
inline Vec3 sides_of_cell(const Grid& grid, int k) { return grid.cell_size * Vec3{1, 1, grid.aspect_of(k)}; }

// m along the wall's normal, from the nearest corner of a face across the axis `component` to the furthest.
inline double depth_of_face(const Wall& wall, int component, const Vec3& sides) {
  const int b = (component + 1) % 3;
  const int c = (component + 2) % 3;
  return std::abs(wall.normal[b]) * sides[b] + std::abs(wall.normal[c]) * sides[c];
}

// The part of that face that is in the air. `wall` is that of its middle.
inline double open_part(const Wall& wall, int component, const Vec3& sides) {
  // A face that lies in the surface is closed.
  const double part =
      0.5 + (wall.distance - 1e-6 * sides.z) / max(depth_of_face(wall, component, sides), 1e-9 * sides.z);
  return part < 1e-4 ? 0 : part > 1 - 1e-4 ? 1 : part;
}

// How the undisturbed wind meets a face.
struct Exposure {
  float open = 1;
  float height_factor = 0;  // see Wind; at its height above the ground
};

inline Exposure exposure_of(const Land& land, const Grid& grid, const Wind& wind, int component,
                            const Index3& cell) {
  const Vec3 face = grid.face_position(component, cell);
  const Vec3 sides = sides_of_cell(grid, cell.z);
  const double open = open_part(land.wall_at(face), component, sides);
  const double height = max(face.z - land.ground_at(face), open * sides.z / 2);
  return {static_cast<float>(open), static_cast<float>(wind.height_factor(height))};
}

inline constexpr double von_karman_constant = 0.4;

// Stress over density and speed squared, for the wind at a distance (m) from rough ground. It is capped where
// the roughness is as tall as that: the log law means nothing there, and so large a stress would be unstable.
inline double ground_drag_coefficient(double distance, const Wind& wind) {
  return min(square(von_karman_constant / std::log1p(distance / wind.settings().roughness_length)), 0.25);
}

}  // namespace bough
