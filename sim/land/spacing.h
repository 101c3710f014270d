#pragma once

#include "sim/land/scatter_point.h"

namespace bough {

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

}  // namespace bough
