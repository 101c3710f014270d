#pragma once

// Flows for tests to start from, and measurements of them.

#include <array>
#include <functional>
#include <vector>

#include "fluid/flow.h"

namespace bough::test {

inline constexpr Side periodic{SideKind::periodic};
inline constexpr Side slip{SideKind::slip};
inline constexpr Sides periodic_sides{periodic, periodic, periodic, periodic, slip, slip};

Wind still_air();
Wind steady_wind(double speed);
// A log profile with 10 m/s at 10 m, and 20 % turbulence that travels at that speed.
Wind gusty_wind();

// The plain Navier-Stokes equations, with no model and no upwinding.
FlowSettings plain_settings(const Grid& grid, const Sides& sides, double viscosity);

// Adds white noise of up to `size` (m/s) to the velocity `mean`, and keeps the divergence-free part.
void stir(Flow& flow, double size, const Vec3& mean = {});

// By equal stable steps.
void run_until(Flow& flow, double time, const BodyForce* force = nullptr);

void for_each_cell(Extent cells, const std::function<void(Index3)>& visit);

// A copy of a flow's velocity on the host.
class Snapshot {
 public:
  explicit Snapshot(const Flow& flow);

  double operator()(int component, const Index3& cell) const { return fields_[component].view()(cell); }

  // Over the cells' low faces.
  std::vector<float> values() const;
  Vec3 mean() const;
  double kinetic_energy() const;  // m^2/s^2
  double largest_error(const std::function<Vec3(const Vec3&)>& velocity_at) const;
  // The largest sum of the velocities out of a cell, in m/s.
  double largest_outflow() const;

 private:
  Grid grid_;
  std::array<Field, 3> fields_;
};

}  // namespace bough::test
