#pragma once

#include "sim/coupling/ambient_wind.h"
#include "sim/dynamics/tree_dynamics.h"
#include "sim/motion/stations.h"

namespace bough {

// The wind at one tree's stations, in m/s. Each reading is valid until the next.
class StationWind {
 public:
  // The scene must outlive it.
  StationWind(const Scene& scene, const Tree& tree, Stations stations);

  const Stations& stations() const { return stations_; }

  // With no tree in the way, times `strength`.
  std::span<const Vec3f> ambient(double time, double strength);
  // As those segments last felt it.
  std::span<const Vec3f> local(const TreeDynamics& dynamics);

 private:
  Stations stations_;
  AmbientWind ambient_;
  std::vector<Lanes<Vec3f>> places_;
  std::vector<Vec3f> winds_;  // for every lane
};

}  // namespace bough
