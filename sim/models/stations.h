#pragma once

#include <vector>

#include "sim/tree/skeleton.h"

namespace bough {

// The points of a tree at which the cheap models can read the wind: the middles of some segments, at rest.
// Every model gets the same few hundred, which a recording can afford to keep.
class Stations {
 public:
  Stations(const Skeleton& skeleton, std::vector<int> segments);

  std::size_t size() const { return segments_.size(); }
  const std::vector<int>& segments() const { return segments_; }
  const std::vector<Vec3f>& places() const { return places_; }  // m from the tree's base
  int nearest(const Vec3& point) const;

 private:
  std::vector<int> segments_;
  std::vector<Vec3f> places_;
};

}  // namespace bough
