#include "sim/models/stations.h"

namespace bough {

Stations::Stations(const Skeleton& skeleton, std::vector<int> segments) : segments_(std::move(segments)) {
  for (const int segment : segments_) places_.push_back(skeleton.at(segment).middle().as<float>());
}

int Stations::nearest(const Vec3& point) const {
  const Vec3f from = point.as<float>();
  int best = 0;
  float least = std::numeric_limits<float>::infinity();
  for (int n = 0; n < std::ssize(places_); ++n) {
    const float distance = dot(places_[n] - from, places_[n] - from);
    if (distance >= least) continue;
    least = distance;
    best = n;
  }
  return best;
}

}  // namespace bough
