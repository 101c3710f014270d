#pragma once

#include <array>
#include <cstddef>
#include <functional>

#include "core/portable.h"
#include "core/state.h"
#include "core/view.h"

namespace bough {

// A sheet of values across one axis, indexed along the other two from their ghost cells: (0, 0) is
// the ghost corner. One boundary kernel thus serves all six sides.
struct Sheet {
  float* origin = nullptr;
  std::ptrdiff_t stride_a = 0, stride_b = 0;

  BOUGH_KERNEL float& operator()(int a, int b) const { return origin[a * stride_a + b * stride_b]; }
};

// The two axes that lie in a sheet across `axis`.
constexpr std::array<int, 2> axes_across(int axis) { return {axis == 0 ? 1 : 0, axis == 2 ? 1 : 2}; }

constexpr Extent sheet_extent(Extent cells, int axis, int sheets) {
  return {cells[axes_across(axis)[0]] + 2, cells[axes_across(axis)[1]] + 2, sheets};
}

// Floats in a row of at least this many, such that rows start on cache lines.
constexpr int padded_row(int count) { return (count + 15) / 16 * 16; }

// Planes of ghost cells.
struct Halo {
  int below = 1, above = 1;
};

// One number per cell, with a layer of ghost cells all round, and two along x for the upwind stencil.
class Field {
 public:
  Field(Backend backend, Extent cells, Halo halo = {});

  static std::size_t bytes_for(Extent cells);

  View<float> view() const { return view_of(values_); }
  Sheet sheet(int axis, int index) const;

  // For set-up and tests: these copy the whole field. Assignment covers the ghost cells too.
  void assign(const std::function<float(Index3)>& value_at);
  Field copy_to_host() const;
  void upload(const Field& on_host) { values_.upload({on_host.values_.data(), values_.size()}); }

  // Its own planes, and so many beyond them.
  void save_and_load(State& state, Halo beyond);

 private:
  View<float> view_of(const Buffer<float>& values) const;

  Extent cells_;
  Halo halo_;
  Buffer<float> values_;
};

using VelocityView = std::array<View<float>, 3>;

// m/s on the faces of the staggered grid.
struct Velocity {
  Velocity(Backend backend, Extent cells, Halo halo = {})
      : components{{{backend, cells, halo}, {backend, cells, halo}, {backend, cells, halo}}} {}

  const Field& operator[](int axis) const { return components[axis]; }
  VelocityView view() const { return {components[0].view(), components[1].view(), components[2].view()}; }

  std::array<Field, 3> components;
};

// One stage of Shu and Osher's three-stage Runge-Kutta scheme: an Euler step from the last stage's
// result, blended with the velocity at the start of the step.
struct Stage {
  float weight;    // of the Euler step in the blend
  float end_time;  // that the result stands for, as a fraction of the step

  BOUGH_KERNEL float blend(float start, float current, float change) const {
    return start + weight * ((current - start) + change);
  }
};

inline constexpr std::array<Stage, 3> runge_kutta_stages{{{1.0F, 1.0F}, {0.25F, 0.5F}, {2.0F / 3, 1.0F}}};

}  // namespace bough
