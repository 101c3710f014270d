#pragma once

#include "core/planes.h"
#include "fluid/land.h"
#include "fluid/momentum.h"

namespace bough {

struct SustainProfile {
  VelocityView next;
  View<float> along, across;  // m/s^2, for a time factor of one
  float along_dt, across_dt;  // s, times the stage's weight and that factor times its size

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    next[0](i, j, k) += along_dt * along(i, j, k);
    next[1](i, j, k) += across_dt * across(i, j, k);
  }
};

// Thin layers reach below the smallest eddies that their width can hold. There a mixing length carries those
// eddies' share of the ground's stress, and a force stands for the rest, so that the undisturbed profile
// lasts.
class WallLayer {
 public:
  WallLayer(Backend backend, const Grid& grid, const Land& land, const Wind& wind);

  static std::size_t bytes_for(const Grid& grid, const Land& land);

  MixingLengths mixing_lengths() const { return {{squared_lengths_, cells_}, cells_.nz}; }
  // `sustaining` is the wind's time factor times its size, and `dt` is in s.
  void sustain(const PlaneBatch& batch, const Velocity& next, const Vec3f& sustaining, float dt) const;

 private:
  Extent cells_;
  Buffer<float> squared_lengths_;
  std::array<Buffer<float>, 2> forces_;
};

}  // namespace bough
