#pragma once

#include <optional>
#include <string>

#include "core/mat3.h"
#include "core/vec3.h"
#include "sim/land/land_sections.h"
#include "sim/land/raster.h"

namespace bough {

// One [[shape]] of a terrain.
class Shape {
 public:
  Shape(const ShapeSection& section, std::uint64_t seed);

  const ShapeSection& section() const { return section_; }
  // Otherwise it is a hill or a ridge.
  bool is_solid() const { return section_.kind != ShapeKind::hill && section_.kind != ShapeKind::ridge; }
  // m: all that it changes. A ridge counts as far as its size goes, and either starts from z = 0.
  const Bounds& bounds() const { return bounds_; }

  // m by which a hill or a ridge raises the ground.
  Level rise_at(const Vec3& place) const;
  // The level set of a terrain with this solid added or cut, from that without it.
  Level applied_to(const Level& terrain, const Vec3& place) const;

 private:
  Level distance_to(const Vec3& place) const;

  ShapeSection section_;
  std::uint64_t seed_;
  Mat3 axes_;  // its own, by rows
  Bounds bounds_;
};

// The land as a signed distance field in world axes: a ground, with solids added to it or cut from it.
class Terrain {
 public:
  // The plane z = 0.
  Terrain() = default;
  Terrain(TerrainSection section, const std::vector<ShapeSection>& shapes, std::optional<Heightmap> map);

  const std::optional<Heightmap>& map() const { return map_; }
  const std::vector<Shape>& hills() const { return hills_; }
  const std::vector<Shape>& solids() const { return solids_; }
  // m: the heightmap and the shapes in plan, and in z all of the surface.
  const Bounds& bounds() const { return bounds_; }
  bool is_surveyed(const Vec3& place) const { return !map_ || map_->is_surveyed(place); }

  // Negative within the land, and zero on its surface.
  Level level_at(const Vec3& place) const;
  // The same in metres, exact at the surface and to first order near it, with the outward normal.
  Level distance_at(const Vec3& place) const;

  // The z of the ground without the solids.
  Level ground_at(const Vec3& place) const;
  // The z of the first surface that faces up, straight below a place.
  double surface_below(const Vec3& place) const;
  double top_at(const Vec3& place) const { return surface_below({place.x, place.y, bounds_.high.z + 1}); }

 private:
  TerrainSection section_;
  std::optional<Heightmap> map_;
  std::vector<Shape> hills_, solids_;
  Bounds bounds_{{Bounds::far, Bounds::far, 0}, {-Bounds::far, -Bounds::far, 0}};
};

// Places as text that keeps their centimetres, however far they are from a map's origin.

// "512000.0" or "332006.52".
std::string map_text(double metres);
// As a key takes it: "[512000, 5403000.25, 0]".
std::string map_text(const Vec3& place);
// "x from 0.0 to 60.0, y from 0.0 to 40.0 and z from 1.5 to 9.25 m".
std::string map_text(const Bounds& box);

}  // namespace bough
