#pragma once

#include <cmath>

#include "core/planes.h"
#include "fluid/field.h"
#include "fluid/grid.h"
#include "fluid/land.h"
#include "fluid/momentum.h"
#include "fluid/wall_layer.h"

namespace bough {

// The immersed boundary. docs/terrain.md explains the three kinds of face.

// Gives each closed face just the velocity that the coming projection is expected to take away.
struct CloseFaces {
  VelocityView next, open, pressure_slope;  // the last in m/s^2
  float dt;                                 // s, times the stage's weight

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    BOUGH_UNROLL
    for (int c = 0; c < 3; ++c) {
      float& u = next[c](i, j, k);
      u = (open[c](i, j, k) > 0 ? u : 0) + dt * pressure_slope[c](i, j, k);
    }
  }
};

// What still crosses a closed face after the projection is the error of that expectation.
struct LearnFromLeaks {
  VelocityView velocity, open, pressure_slope;
  float gain;  // 1/s

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    // The pressure within a solid has no effect, and would otherwise drift without bound.
    constexpr float kept = 0.999F;
    BOUGH_UNROLL
    for (int c = 0; c < 3; ++c) {
      float& slope = pressure_slope[c](i, j, k);
      slope = kept * slope - (open[c](i, j, k) > 0 ? 0 : gain) * velocity[c](i, j, k);
    }
  }
};

// A face along the surface that is cut by it. It takes a share of the velocity of the first that is clear.
struct CutFace {
  Index3 cell, clear;
  int component = 0;
  float ratio = 0;
};

struct FollowClearFaces {
  const CutFace* faces;
  VelocityView current, next;

  BOUGH_KERNEL void operator()(int n, int /*j*/, int /*k*/) const {
    const CutFace& face = faces[n];
    next[face.component](face.cell) = face.ratio * current[face.component](face.clear);
  }
};

// Any other face whose fluxes reach the surface. On gentle ground the first that is clear of it is merged
// with the cut and closed faces below, so that the momentum that flows through those is not lost. At cliffs
// and sharp edges that is unstable, and the plain fluxes stay.
struct WallFace {
  Index3 cell;
  int axis = 0;  // that is nearest to the surface's normal
  bool is_gentle = false;
  int merged = 1;               // faces, with itself
  float per_mass = 1;           // its velocity over the sum of theirs
  float drag_coefficient = 0;   // over the cell's side along that axis, in widths
  float sustaining_stress = 0;  // likewise, and for a time factor of one; see Wind
};

// The momentum equation took a cut face's flow for the speed of its air, and rubbed on it. This puts the true
// speed and the log law's stress in their place.
template <int A>
struct TreatWallFaces {
  const WallFace* faces;
  MomentumFluxes<TabledLayers> fluxes;  // of the current velocity
  VelocityView open;
  VelocityView next;
  Vec3f sustaining;   // the wind's time factor, times its size
  float dt_per_cell;  // s/m, times the stage's weight

  BOUGH_KERNEL void operator()(int n, int /*j*/, int /*k*/) const {
    const WallFace& face = faces[n];
    float gain = -stress_on(face);
    if (face.is_gentle) {
      for (int m = 0; m < face.merged; ++m)
        gain += inflow_of<A>(*this, fluxes.layers, face.cell - m * unit_step(2));
      gain = face.per_mass * gain - inflow_of<A>(fluxes, fluxes.layers, face.cell);
    }
    next[A](face.cell) += dt_per_cell * gain;
  }

  BOUGH_KERNEL float stress_on(const WallFace& face) const {
    if (face.drag_coefficient == 0) return 0;
    const int third = 3 - A - face.axis;
    const Index3 p = face.cell;
    const Index3 a = unit_step(A);
    const Index3 c = unit_step(third);
    const View<float>& w = fluxes.velocity[third];
    const float along = fluxes.velocity[A](p);
    const float across = 0.25F * ((w(p) + w(p - a)) + (w(p + c) + w(p + c - a)));
    return face.drag_coefficient * std::sqrt(square(along) + square(across)) * along -
           face.sustaining_stress * sustaining[A];
  }

  // As MomentumFluxes::at(), where faces may be cut.
  template <int, int B>
  BOUGH_KERNEL float at(const Index3& cell, const Index3& offset) const {
    constexpr float least_open = 0.1F;  // so that a leak is not taken for a fast jet
    constexpr Index3 b = unit_step(B);
    const Index3 p = cell + offset;
    const Index3 low = A == B ? p : p - b;
    const float both_open = open[A](low) + open[A](low + b);
    if (both_open == 2) {
      if constexpr (A != 0 || B != 0) return fluxes.at<A, B>(p, {});
      return fluxes.normal<A>(p, open[A](low - b) + open[A](low + b + b) == 2 ? fluxes.upwinding : 0);
    }
    const View<float>& u = fluxes.velocity[A];
    const View<float>& v = fluxes.velocity[B];
    return 2 * (v(low + b) + v(low + b - unit_step(A))) * (u(low) + u(low + b)) / max(both_open, least_open);
  }
};

// Faces in the order of their planes.
template <class Face>
class FaceList {
 public:
  FaceList() = default;
  FaceList(Backend backend, const std::vector<std::vector<Face>>& by_plane) {
    std::vector<Face> faces;
    for (const std::vector<Face>& plane : by_plane) {
      faces.insert(faces.end(), plane.begin(), plane.end());
      starts_.push_back(static_cast<int>(faces.size()));
    }
    faces_ = {backend, faces};
  }

  // Runs make(the first of the batch's faces), for each of them.
  template <class Make>
  void run(const PlaneBatch& batch, const Make& make) const {
    const auto start = [&](int k) { return starts_[min<std::size_t>(k, starts_.size() - 1)]; };
    const int first = start(batch.first());
    PlaneBatch(batch.backend(), 0, 1, 0)
        .run(start(batch.first() + batch.count()) - first, 1, make(faces_.data() + first));
  }

 private:
  Buffer<Face> faces_;
  std::vector<int> starts_{0};
};

// Keeps the air out of the land by forces alone, so that the pressure is still solved directly, in the whole
// box. It takes over the floor's stress too.
class ImmersedLand {
 public:
  ImmersedLand(Backend backend, const Grid& grid, const Land& land, const Wind& wind, bool is_rough);

  static std::size_t bytes_for(const Grid& grid, const Land& land);

  // That its faces read, of the velocity and the viscosity.
  Halo halo() const { return halo_; }
  MixingLengths mixing_lengths() const {
    return wall_layer_ ? wall_layer_->mixing_lengths() : MixingLengths{};
  }

  // For a flow that has been replaced.
  void forget();
  // `sustained` is the time factor of the wind whose profile the ground is to keep up.
  void begin_step(double dt, const Vec3& sustained);

  // The last thing before a stage's projection, and the first after it.
  void impose(const PlaneBatch& batch, const MomentumFluxes<TabledLayers>& current, const Velocity& next,
              Stage stage) const;
  void learn(const PlaneBatch& batch, const Velocity& velocity) const;

  // Stops the air on the closed faces.
  void close(const PlaneBatch& batch, const Velocity& velocity) const { close(batch, velocity, 0); }

  void save_and_load(State& state) {
    state.parts(pressure_slope_);
    state(steps_, recent_dt_);
  }

 private:
  void close(const PlaneBatch& batch, const Velocity& velocity, float dt) const;
  VelocityView view_of(const std::array<Buffer<float>, 3>& values) const;

  Extent cells_;  // from the floor to a little above the land
  double cell_size_;
  Halo halo_;
  Velocity open_;  // the part of each face
  std::array<Buffer<float>, 3> pressure_slope_;
  FaceList<CutFace> cut_faces_;
  std::array<FaceList<WallFace>, 3> wall_faces_;
  std::optional<WallLayer> wall_layer_;

  int steps_ = 0;
  double dt_ = 0, recent_dt_ = 0;  // s
  Vec3f sustaining_;
};

}  // namespace bough
