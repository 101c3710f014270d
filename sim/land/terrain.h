#pragma once

#include <optional>

#include "sim/land/raster.h"
#include "sim/land/shape.h"

namespace bough {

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

}  // namespace bough
