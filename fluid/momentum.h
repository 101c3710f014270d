#pragma once

#include <cmath>
#include <type_traits>

#include "core/planes.h"
#include "fluid/field.h"
#include "fluid/layers.h"

namespace bough {

// The terms of the momentum equation. Viscosity is kept divided by the cells' width, in m/s, so that
// a difference of velocities times it is a stress over density.

// Advection and viscous stress in flux form, by second-order central differences, which conserve
// momentum and kinetic energy.
template <class Layers>
struct MomentumFluxes {
  VelocityView velocity;
  View<float> viscosity;
  float upwinding;  // 1/6 or 0
  Layers layers;

  // A field with the viscosity's strides, so that all share one set of offsets.
  BOUGH_KERNEL View<float> aligned(const View<float>& field) const {
    return field.with_strides_of(viscosity);
  }

  // The flux of A-momentum along A, at the centre of cell p.
  template <int A>
  BOUGH_KERNEL float normal(const Index3& p, float upwind_share) const {
    constexpr Index3 step = unit_step(A);
    View<float> u = aligned(velocity[A]);
    const float sum = u(p + step) + u(p);
    const float rise = u(p + step) - u(p);
    const float stress = 8 * viscosity(p) * (A == 2 ? layers[p.z].per_height * rise : rise);
    if constexpr (A == 0) {
      // Third-order upwinding of this one flux removes the wiggles that would stand upwind of a crown.
      const float before = u(p - step);
      const float after = u(p + step + step);
      const float correction = sum * (sum - (before + after)) + std::abs(sum) * ((after - before) - 3 * rise);
      return sum * sum - stress + upwind_share * correction;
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
    const float rise = (u(p) - u(p - b)) * (B == 2 ? layers[p.z].per_gap : 1);
    return (u(p) + u(p - b)) * (v(p) + v(p - a)) - edge_viscosity * (rise + (v(p) - v(p - a)));
  }

  // Either kind, for the cell at an offset from p. Each is four times its true size, which spares the halving
  // of every mean.
  template <int A, int B>
  BOUGH_KERNEL float at(const Index3& p, const Index3& offset) const {
    if constexpr (A == B) {
      return normal<A>(p + offset, upwinding);
    } else {
      return shear<min(A, B), max(A, B)>(p + offset);
    }
  }
};

// What flows along B into the cell round face p of component A, over the cell's width and four times too
// large.
template <int A, int B, class Fluxes, class Layers>
BOUGH_KERNEL float inflow_along(const Fluxes& flux, const Layers& layers, const Index3& p) {
  constexpr Index3 low = A == B ? -unit_step(A) : Index3{};
  const float net = flux.template at<A, B>(p, low) - flux.template at<A, B>(p, low + unit_step(B));
  return B != 2 ? net : net * (A == 2 ? layers[p.z].per_gap : layers[p.z].per_height);
}

// m^2/s^2: the face's acceleration by all its fluxes, times the cells' width.
template <int A, class Fluxes, class Layers>
BOUGH_KERNEL float inflow_of(const Fluxes& flux, const Layers& layers, const Index3& p) {
  return 0.25F * (inflow_along<A, A>(flux, layers, p) + inflow_along<A, (A + 1) % 3>(flux, layers, p) +
                  inflow_along<A, (A + 2) % 3>(flux, layers, p));
}

// One Runge-Kutta stage of those fluxes.
template <class Layers>
struct AdvanceMomentum {
  MomentumFluxes<Layers> fluxes;  // of the current velocity
  VelocityView start, next;
  Stage stage;
  float dt_per_cell;  // s/m

  template <int A, class Fluxes>
  BOUGH_KERNEL float advanced(const Fluxes& flux, const Index3& p) const {
    return stage.blend(fluxes.aligned(start[A])(p), fluxes.aligned(fluxes.velocity[A])(p),
                       dt_per_cell * inflow_of<A>(flux, fluxes.layers, p));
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

// Squared, in cell widths, for the lowest planes.
struct MixingLengths {
  View<float> squares;
  int planes = 0;
};

// Sets each cell's viscosity, and returns the speed (m/s) that limits the time step there.
template <class Layers>
struct UpdateViscosity {
  VelocityView velocity;
  View<float> viscosity;
  float molecular;        // m/s, as above
  float vreman_constant;  // 0 for no subgrid model
  Layers layers;
  MixingLengths mixing;  // cubic cells have none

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
    const float per_height = layers[k].per_height;
    const auto squared = [&](const Vec3f& own) {
      const Vec3f slope{own.x, own.y, per_height * own.z};
      return dot(slope, slope);
    };
    const float square_slope = squared(u) + squared(v) + squared(w);
    float total = molecular + vreman_constant * std::sqrt(invariant / (square_slope + 1e-30F));
    if (!std::is_same_v<Layers, CubicLayers> && k < mixing.planes)
      total += mixing.squares(p) * std::sqrt(square_slope);
    const float advection =
        std::abs(component(0)(p)) + std::abs(component(1)(p)) + per_height * std::abs(component(2)(p));
    viscosity(p) = total;
    // Diffusion's largest eigenvalue is 4 nu / h^2 for each axis, and the scheme reaches 2.5 along the real
    // axis where it reaches 1.73 along the imaginary one.
    return advection + 4 * (2 + square(per_height)) * 1.73F / 2.5F * total;
  }
};

// The log law's stress on the lowest layer of cells.
struct ApplyGroundStress {
  VelocityView current, next;
  float drag_coefficient;   // stress / (density speed^2)
  float sustaining_stress;  // m^2/s^2 along x
  float dt_per_cell;        // s over the layer's height, times the stage's weight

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
  template <class Layers>
  void advance(const PlaneBatch& batch, const AdvanceMomentum<Layers>& kernel) const;

 private:
  Extent cells_;
  Buffer<float> kept_fluxes_;
};

}  // namespace bough
