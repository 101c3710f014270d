#pragma once

// Flows with no scene round them: how to set one up, run it and measure it. The fluid's tests use these too.

#include <array>
#include <cmath>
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
  double share_of(const Index3& cell) const;  // of the box's volume

  Grid grid_;
  std::array<Field, 3> fields_;
};

// Taylor and Green's plane vortices in axes a and b, carried along a at `drift`: an exact solution.
struct PlaneVortices {
  int a, b;
  double drift;
  double viscosity = 0.05;
  bool upwind = false;

  Vec3 operator()(const Vec3& position, double time) const {
    const double size = std::exp(-2 * viscosity * time);
    const double x = position[a] - drift * time;
    Vec3 velocity;
    velocity[a] = drift + size * std::sin(x) * std::cos(position[b]);
    velocity[b] = -size * std::cos(x) * std::sin(position[b]);
    return velocity;
  }

  Grid grid(int cells) const {
    Index3 count{2, 2, 2};
    count[a] = count[b] = cells;
    return {{count.x, count.y, count.z}, 2 * pi / cells};
  }

  // At time 1.
  Snapshot computed(Backend backend, int cells, int steps) const {
    FlowSettings settings = plain_settings(grid(cells), periodic_sides, viscosity);
    settings.upwind_along_x = upwind;
    Flow flow(backend, settings, still_air());
    flow.assign([&](const Vec3& position) { return (*this)(position, 0); });
    for (int n = 0; n < steps; ++n) flow.step(1.0 / steps);
    return Snapshot(flow);
  }

  double error(Backend backend, int cells) const {
    return computed(backend, cells, cells).largest_error([&](const Vec3& position) {
      return (*this)(position, 1);
    });
  }
};

}  // namespace bough::flows
