#pragma once

#include <complex>
#include <span>
#include <vector>

#include "sim/scene/scene.h"

namespace bough {

// The part of the wind that no solver carries, at the scene's probes: the short gusts, or with no solver
// the whole wind. It is the exact sum of the modes, cheap because the probes stand still.
class ProbeWind {
 public:
  // The scene must outlive it.
  explicit ProbeWind(const Scene& scene);

  // m/s in world axes. Valid until the next call. `carried` is as for AmbientWind.
  std::span<const Vec3> at(double time, const Vec3& carried = {});

 private:
  using Amplitude = std::array<std::complex<float>, 3>;

  const Wind& wind_;
  Yaw<double> to_world_;
  std::vector<double> frequencies_;    // rad/s, of each mode
  std::vector<Amplitude> amplitudes_;  // of each mode, for each probe in turn
  std::vector<double> height_factors_;
  std::vector<std::complex<float>> phases_;
  std::vector<Vec3> winds_;
};

}  // namespace bough
