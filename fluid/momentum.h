#pragma once

#include <cmath>

#include "core/planes.h"
#include "fluid/field.h"
#include "fluid/grid.h"

namespace bough {

// The terms of the momentum equation. Viscosity is kept divided by the cell size, in m/s, so that
// a difference of velocities times it is a stress over density.

// Advection and viscous stress in flux form, by second-order central differences, which conserve
// momentum and kinetic energy.
struct MomentumFluxes {
  VelocityView velocity;
  View<float> viscosity;
  float upwinding;  // 1/6 or 0

  // A field with the viscosity's strides, so that all share one set of offsets.
  BOUGH_KERNEL View<float> aligned(const View<float>& field) const {
    return field.with_strides_of(viscosity);
  }

  // The flux of A-momentum along A, at the centre of cell p.
  template <int A>
  BOUGH_KERNEL float normal(const Index3& p) const {
    constexpr Index3 step = unit_step(A);
    View<float> u = aligned(velocity[A]);
    const float sum = u(p + step) + u(p);
    const float rise = u(p + step) - u(p);
    const float stress = 8 * viscosity(p) * rise;
    if constexpr (A == 0) {
      // Third-order upwinding of this one flux removes the wiggles that would stand upwind of a crown.
      const float before = u(p - step);
      const float after = u(p + step + step);
      const float correction = sum * (sum - (before + after)) + std::abs(sum) * ((after - before) - 3 * rise);
      return sum * sum - stress + upwinding * correction;
    } else {
      return sum * sum - stress;
    }
  }

  // The flux of A-momentum along B, and of B-momentum along A, at cell p's low edge in both.
  template <int A, int B>
  BOUGH_KERNEL float shear(const Index3& p) const {
    constexpr Index3 a = unit_step(A);
    constexpr Index3 b = unit_step(B);
    View<float> u = aligned(velocity[A]);
    View<float> v = aligned(velocity[B]);
    const float edge_viscosity =
        (viscosity(p) + viscosity(p - a)) + (viscosity(p - b) + viscosity(p - a - b));
    return (u(p) + u(p - b)) * (v(p) + v(p - a)) - edge_viscosity * ((u(p) - u(p - b)) + (v(p) - v(p - a)));
  }

  // Either kind, for the cell at an offset from p. Each is four times its true size, which spares the halving
  // of every mean.
  template <int A, int B>
  BOUGH_KERNEL float at(const Index3& p, const Index3& offset) const {
    if constexpr (A == B) {
      return normal<A>(p + offset);
    } else {
      return shear<min(A, B), max(A, B)>(p + offset);
    }
  }
};

// One Runge-Kutta stage of those fluxes.
struct AdvanceMomentum {
  MomentumFluxes fluxes;  // of the current velocity
  VelocityView start, next;
  Stage stage;
  float dt_per_cell;  // s/m

  template <int A, class Fluxes>
  BOUGH_KERNEL float advanced(const Fluxes& flux, const Index3& p) const {
    constexpr int b = (A + 1) % 3;
    constexpr int c = (A + 2) % 3;
    const float gain = (flux.template at<A, A>(p, -unit_step(A)) - flux.template at<A, A>(p, {})) +
                       (flux.template at<A, b>(p, {}) - flux.template at<A, b>(p, unit_step(b))) +
                       (flux.template at<A, c>(p, {}) - flux.template at<A, c>(p, unit_step(c)));
    return stage.blend(fluxes.aligned(start[A])(p), fluxes.aligned(fluxes.velocity[A])(p),
                       0.25F * dt_per_cell * gain);
  }

  // `flux` is `fluxes`, or a store of their values.
  template <class Fluxes>
  BOUGH_KERNEL void advance(const Fluxes& flux, const Index3& p) const {
    const Vec3f result{advanced<0>(flux, p), advanced<1>(flux, p), advanced<2>(flux, p)};
    fluxes.aligned(next[0])(p) = result.x;
    fluxes.aligned(next[1])(p) = result.y;
    fluxes.aligned(next[2])(p) = result.z;
  }

  BOUGH_KERNEL void operator()(int i, int j, int k) const { advance(fluxes, {i, j, k}); }
};

// Sets each cell's viscosity, and returns the speed (m/s) that limits the time step there.
struct UpdateViscosity {
  VelocityView velocity;
  View<float> viscosity;
  float molecular;        // m/s, as above
  float vreman_constant;  // 0 for no subgrid model

  BOUGH_KERNEL View<float> component(int c) const { return velocity[c].with_strides_of(viscosity); }

  // The change of component C across one cell along A, at the centre of cell p.
  template <int C, int A>
  BOUGH_KERNEL float difference(const Index3& p) const {
    constexpr Index3 a = unit_step(A);
    const Index3 q = p + unit_step(C);
    const View<float> u = component(C);
    if constexpr (C == A) {
      return u(q) - u(p);
    } else {
      return 0.25F * ((u(p + a) - u(p - a)) + (u(q + a) - u(q - a)));
    }
  }

  template <int C>
  BOUGH_KERNEL Vec3f gradient(const Index3& p) const {
    return {difference<C, 0>(p), difference<C, 1>(p), difference<C, 2>(p)};
  }

  BOUGH_KERNEL float operator()(int i, int j, int k) const {
    const Index3 p{i, j, k};
    const Vec3f u = gradient<0>(p);
    const Vec3f v = gradient<1>(p);
    const Vec3f w = gradient<2>(p);
    // Vreman 2004, Phys. Fluids 16:3670. His invariant B is written as a sum of squared cross products,
    // which rounding cannot make negative.
    const Vec3f uv = cross(u, v);
    const Vec3f uw = cross(u, w);
    const Vec3f vw = cross(v, w);
    const float invariant = dot(uv, uv) + dot(uw, uw) + dot(vw, vw);
    const float total =
        molecular + vreman_constant * std::sqrt(invariant / (dot(u, u) + dot(v, v) + dot(w, w) + 1e-30F));
    const float advection = std::abs(component(0)(p)) + std::abs(component(1)(p)) + std::abs(component(2)(p));
    viscosity(p) = total;
    // Diffusion's largest eigenvalue is 12 nu / h^2, and the scheme reaches 2.5 along the real axis where
    // it reaches 1.73 along the imaginary one.
    return advection + 12 * 1.73F / 2.5F * total;
  }
};

// The log law's stress on the lowest layer of cells.
struct ApplyGroundStress {
  VelocityView current, next;
  float drag_coefficient;   // stress / (density speed^2)
  float sustaining_stress;  // m^2/s^2 along x
  float dt_per_cell;        // s/m, times the stage's weight

  BOUGH_KERNEL void operator()(int i, int j, int /*k*/) const {
    const View<float>& u = current[0];
    const View<float>& v = current[1];
    const float v_at_u = 0.25F * (v(i, j, 0) + v(i - 1, j, 0) + v(i, j + 1, 0) + v(i - 1, j + 1, 0));
    const float u_at_v = 0.25F * (u(i, j, 0) + u(i, j - 1, 0) + u(i + 1, j, 0) + u(i + 1, j - 1, 0));
    const float stress_x = drag_coefficient * std::sqrt(square(u(i, j, 0)) + square(v_at_u)) * u(i, j, 0);
    const float stress_y = drag_coefficient * std::sqrt(square(v(i, j, 0)) + square(u_at_v)) * v(i, j, 0);
    next[0](i, j, 0) -= dt_per_cell * (stress_x - sustaining_stress);
    next[1](i, j, 0) -= dt_per_cell * stress_y;
  }
};

// An acceleration of the air (m/s^2) on the faces of a region.
struct BodyForce {
  Region region;
  VelocityView acceleration;  // indexed from the region's first cell
};

struct ApplyBodyForce {
  BodyForce force;
  VelocityView next;
  float dt;  // s, times the stage's weight

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    const Index3 p{i, j, k};
    BOUGH_UNROLL
    for (int c = 0; c < 3; ++c) next[c](force.region.first + p) += dt * force.acceleration[c](p);
  }
};

// Runs AdvanceMomentum in the way that suits the back end. A GPU has arithmetic to spare, so each cell works
// out the 15 fluxes round it. A CPU thread works out 6 a cell, and keeps them for the neighbours.
class Momentum {
 public:
  Momentum(Backend backend, Extent cells);

  static std::size_t bytes_for(Backend backend, Extent cells);

  // As the lead of a downward pass.
  void advance(const PlaneBatch& batch, const AdvanceMomentum& kernel) const;

 private:
  Extent cells_;
  Buffer<float> kept_fluxes_;
};

}  // namespace bough
