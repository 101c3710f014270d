#pragma once

#include <cmath>

#include "sim/validation/flow_tools.h"

namespace bough::flows {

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
