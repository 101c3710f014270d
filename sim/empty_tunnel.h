#pragma once

#include <deque>

#include "sim/motion/stations.h"
#include "sim/simulation.h"

namespace bough {

// The same scene with no push from the trees, solved beside the real one. Its wind is the one that would
// truly have blown with no tree in the way: unlike the frozen gusts, it has changed on its way from the
// inlet.
class EmptyTunnel {
 public:
  // `stations` has those of each tree.
  EmptyTunnel(const Scene& scene, Backend backend, std::vector<Stations> stations);
  EmptyTunnel(const EmptyTunnel&) = delete;
  EmptyTunnel& operator=(const EmptyTunnel&) = delete;

  // Goes on to the next frame, starting with the spin-up's first. Throws Divergence.
  void next_frame();
  // m/s, at one tree's stations.
  std::span<const Vec3f> wind(std::size_t tree) const { return frames_.front()[tree]; }

  void keep(State& state);

 private:
  void note_frame();

  Scene scene_;
  Simulation simulation_;
  std::vector<Stations> stations_;
  // The present one, and any that the solver has passed.
  std::deque<std::vector<std::vector<Vec3f>>> frames_{1};
};

}  // namespace bough
