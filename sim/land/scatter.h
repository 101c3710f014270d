#pragma once

// Points on the land: where candidates lie, and which of them are kept.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/mat3.h"
#include "sim/land/land_sections.h"
#include "sim/land/raster.h"
#include "sim/land/terrain.h"

namespace bough {

// Where one plant stands.
struct ScatterPoint {
  Vec3 position;                       // m
  Vec3f normal{0, 0, 1}, up{0, 0, 1};  // of the surface, and of the plant
  float yaw_deg = 0, scale = 1;
  int tree = 0;           // among its scatter's
  float width_scale = 1;  // a further factor on its radii and its plan, which gives a surveyed stem its dbh
  float crown_scale = 1;  // and another on its plan alone, for the room that its neighbours leave
  int line = 0;           // of its stem map, if it has one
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

// Places, of which it tells whether any is within a distance of another place.
class Neighbours {
 public:
  enum class Measure : std::uint8_t { in_plan, in_space };

  // `radius` is in m.
  Neighbours(double radius, Measure measure, std::size_t most);

  void add(const Vec3& place);
  bool has_any_near(const Vec3& place) const;

 private:
  struct Entry {
    Vec3 place;
    int next;  // in its bucket
  };

  Vec3 measured(const Vec3& place) const {
    return {place.x, place.y, measure_ == Measure::in_plan ? 0 : place.z};
  }
  Vector3<std::int64_t> cell_of(const Vec3& place) const;
  std::size_t bucket_of(const Vector3<std::int64_t>& cell) const;

  double radius_;
  Measure measure_;
  std::vector<int> buckets_;
  std::vector<Entry> entries_;
};

// Takes the points in a seeded order, and drops each that is within `spacing` (m) of one that was kept. The
// rest stay in their order. They repeat every `periods` (m) along x and y, where that is not 0.
void thin_to_spacing(ScatterPoints& points, double spacing, Neighbours::Measure measure, const Vec3& periods,
                     std::uint64_t seed);

// The chance that a scatter keeps a point.
class Density {
 public:
  // The scatter must outlive it. Throws an InputError if its image cannot be read.
  Density(const ScatterSection& scatter, const Bounds& bounds, std::uint64_t seed);

  double at(const Vec3& place) const;

 private:
  double paint_at(const std::vector<Vec3>& discs, const Vec3& place) const;

  const ScatterSection& scatter_;
  std::uint64_t seed_;
  std::optional<Raster> image_;
};

// The first step of a scatter: points from the cells of its bounds.

class Lattice {
 public:
  // Along each axis, for a box that may be far too large.
  static Vec3 cells_in(const ScatterSection& scatter, const Bounds& bounds);

  // The scatter and the terrain must outlive it.
  Lattice(const ScatterSection& scatter, const Bounds& bounds, const Terrain& terrain, std::uint64_t seed);

  std::size_t chunks() const;
  // Adds to `samples` the number of times that it asked the terrain.
  ScatterPoints points_in(std::size_t chunk, std::int64_t& samples) const;

 private:
  ScatterPoint point_in(const Index3& cell) const;
  ScatterPoints lifted(const Index3& first, const Index3& count) const;
  ScatterPoints crossings(const Index3& first, const Index3& count) const;

  const ScatterSection& scatter_;
  const Terrain& terrain_;
  Bounds bounds_;
  std::uint64_t seed_;
  Index3 cells_, chunks_;
  int side_;  // of a chunk, in cells
};

// The steps of a scatter that take one point at a time.

// From a key that holds one value, two or none.
struct Interval {
  double low = 0, high = 0;

  static Interval of(std::span<const double> given, const Interval& usual) {
    return given.empty() ? usual : Interval{given.front(), given.back()};
  }
  bool holds(double value) const { return value >= low && value <= high; }
};

// Takes a point along the gradient to the surface. False if it ends too far from that.
bool raymarch(const ScatterSection& scatter, const Terrain& terrain, ScatterPoint& point);

bool has_wanted_slope(const ScatterSection& scatter, const ScatterPoint& point);

// Picks its tree, yaw, scale and lean.
void randomise(const ScatterSection& scatter, std::uint64_t seed, ScatterPoint& point);

}  // namespace bough
