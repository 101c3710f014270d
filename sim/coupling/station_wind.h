#pragma once

#include "sim/coupling/ambient_wind.h"
#include "sim/dynamics/tree_dynamics.h"
#include "sim/motion/stations.h"

namespace bough {

// The wind at one tree's stations, in m/s. Each reading is valid until the next.
class StationWind {
 public:
  // The scene must outlive it.
  StationWind(const Scene& scene, const Tree& tree, Stations stations)
      : stations_(std::move(stations)),
        ambient_(scene, tree, AmbientWind::Part::whole),
        winds_(stations_.size()) {}

  const Stations& stations() const { return stations_; }

  // With no tree in the way, times `strength`.
  std::span<const Vec3f> ambient(double time, double strength) {
    const AmbientWind::Reader reader = ambient_.at(time);
    for (std::size_t n = 0; n < winds_.size(); ++n)
      winds_[n] = static_cast<float>(strength) * reader.at(stations_.places()[n]);
    return winds_;
  }

  // As those segments last felt it.
  std::span<const Vec3f> local(const TreeDynamics& dynamics) {
    for (std::size_t n = 0; n < winds_.size(); ++n) winds_[n] = dynamics.wind_at(stations_.segments()[n]);
    return winds_;
  }

 private:
  Stations stations_;
  AmbientWind ambient_;
  std::vector<Vec3f> winds_;
};

}  // namespace bough
