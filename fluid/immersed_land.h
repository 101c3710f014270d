#pragma once

#include <cmath>

#include "core/planes.h"
#include "fluid/field.h"
#include "fluid/grid.h"
#include "fluid/land.h"

namespace bough {

// The immersed boundary. docs/terrain.md explains the three kinds of face.

// Gives each closed face just the velocity that the coming projection is expected to take away.
struct CloseFaces {
  VelocityView next, closed, pressure_slope;  // the last in m/s^2
  float dt;                                   // s, times the stage's weight

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    BOUGH_UNROLL
    for (int c = 0; c < 3; ++c) {
      float& u = next[c](i, j, k);
      u = (1 - closed[c](i, j, k)) * u + dt * pressure_slope[c](i, j, k);
    }
  }
};

// What still crosses a closed face after the projection is the error of that expectation.
struct LearnFromLeaks {
  VelocityView velocity, closed, pressure_slope;
  float gain;  // 1/s

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    // The pressure within a solid has no effect, and would otherwise drift without bound.
    constexpr float kept = 0.999F;
    BOUGH_UNROLL
    for (int c = 0; c < 3; ++c) {
      float& slope = pressure_slope[c](i, j, k);
      slope = kept * slope - gain * closed[c](i, j, k) * velocity[c](i, j, k);
    }
  }
};

// A face along the surface that is cut by it, or is the first clear of it.
struct WallFace {
  Index3 cell;
  int component = 0;
  int axis = 0, outward = 0;  // the axis nearest to the surface's normal, and the normal's sign along it
  bool is_cut = false;
  // If it is cut, its velocity over that of the next face out. If not, the speed at its inner edge over its
  // own.
  float ratio = 0;
  float drag_coefficient = 0;
  float sustaining_stress = 0;  // for a time factor of one; see Wind
};

struct TreatWallFaces {
  const WallFace* faces;
  VelocityView current, next;
  View<float> viscosity;
  Vec3f sustaining;   // the wind's time factor, times its size
  float dt_per_cell;  // s/m, times the stage's weight

  BOUGH_KERNEL void operator()(int n, int /*j*/, int /*k*/) const {
    const WallFace& face = faces[n];
    const Index3 p = face.cell;
    if (face.is_cut) {
      next[face.component](p) = face.ratio * current[face.component](p + face.outward * unit_step(face.axis));
    } else {
      next[face.component](p) -= dt_per_cell * (stress_on(face) + false_flux_from(face));
    }
  }

  BOUGH_KERNEL float stress_on(const WallFace& face) const {
    const int third = 3 - face.component - face.axis;
    const Index3 p = face.cell;
    const Index3 a = unit_step(face.component);
    const Index3 c = unit_step(third);
    const View<float>& w = current[third];
    const float along = current[face.component](p);
    const float across = 0.25F * ((w(p) + w(p - a)) + (w(p + c) + w(p + c - a)));
    return face.drag_coefficient * std::sqrt(square(along) + square(across)) * along -
           face.sustaining_stress * sustaining[face.component];
  }

  // The momentum equation took the cut face's flow for the speed of its air, and rubbed on it. This is what
  // that brought in through the inner edge, beyond what the log law would.
  BOUGH_KERNEL float false_flux_from(const WallFace& face) const {
    const Index3 a = unit_step(face.component);
    const Index3 b = unit_step(face.axis);
    const Index3 q = face.outward > 0 ? face.cell : face.cell + b;
    const View<float>& u = current[face.component];
    const View<float>& v = current[face.axis];
    const float edge_viscosity =
        (viscosity(q) + viscosity(q - a)) + (viscosity(q - b) + viscosity(q - a - b));
    const float carried = (u(q) + u(q - b) - 2 * face.ratio * u(face.cell)) * (v(q) + v(q - a));
    const float rubbed = edge_viscosity * ((u(q) - u(q - b)) + (v(q) - v(q - a)));
    return 0.25F * static_cast<float>(face.outward) * (carried - rubbed);
  }
};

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
