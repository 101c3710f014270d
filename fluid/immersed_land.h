#pragma once

#include "core/planes.h"
#include "fluid/land.h"
#include "fluid/land_kernels.h"
#include "fluid/stage.h"

namespace bough {

// Keeps the air out of the land by forces alone, so that the pressure is still solved directly, in the whole
// box. It takes over the floor's stress too.
class ImmersedLand {
 public:
  ImmersedLand(Backend backend, const Grid& grid, const Land& land, const Wind& wind, bool is_rough);

  static std::size_t bytes_for(const Grid& grid, const Land& land);

  // For a flow that has been replaced.
  void forget();
  // `sustained` is the time factor of the wind whose profile the ground is to keep up.
  void begin_step(double dt, const Vec3& sustained);

  // The last thing before a stage's projection, and the first after it.
  void impose(const PlaneBatch& batch, const Velocity& current, const Velocity& next, const Field& viscosity,
              Stage stage) const;
  void learn(const PlaneBatch& batch, const Velocity& velocity) const;

  // Stops the air on the closed faces.
  void close(const PlaneBatch& batch, const Velocity& velocity) const { close(batch, velocity, 0); }

  void save_and_load(State& state) { state(pressure_slope_, steps_, recent_dt_); }

 private:
  void close(const PlaneBatch& batch, const Velocity& velocity, float dt) const;
  VelocityView view_of(const std::array<Buffer<float>, 3>& values) const;

  Extent cells_;  // from the floor to a little above the land
  double cell_size_;
  std::array<Buffer<float>, 3> closed_, pressure_slope_;
  Buffer<WallFace> wall_faces_;
  std::vector<int> plane_starts_;  // among those

  int steps_ = 0;
  double dt_ = 0, recent_dt_ = 0;  // s
  Vec3f sustaining_;
};

}  // namespace bough
