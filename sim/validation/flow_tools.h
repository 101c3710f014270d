#pragma once

// Flows with no scene round them: how to set one up, run it and measure it. The fluid's tests use these too.

#include <array>
#include <functional>
#include <vector>

#include "fluid/flow.h"

namespace bough::flows {

inline constexpr Side periodic{SideKind::periodic};
inline constexpr Side slip{SideKind::slip};
inline constexpr Sides periodic_sides{periodic, periodic, periodic, periodic, slip, slip};

Wind still_air();

// The plain Navier-Stokes equations, with no model and no upwinding.
FlowSettings plain_settings(const Grid& grid, const Sides& sides, double viscosity);

// By equal stable steps.
void run_until(Flow& flow, double time, const BodyForce* force = nullptr);

void for_each_cell(Extent cells, const std::function<void(Index3)>& visit);

// The greater of two errors. It keeps a NaN, which would otherwise pass for no error at all.
double worse(double error, double other);

// A copy of a flow's velocity on the host.
class Snapshot {
 public:
  explicit Snapshot(const Flow& flow);

  double operator()(int component, const Index3& cell) const { return fields_[component].view()(cell); }
  // Interpolated linearly, at a position (m) inside the box or on its sides.
  Vec3 at(const Vec3& position) const;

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

}  // namespace bough::flows
