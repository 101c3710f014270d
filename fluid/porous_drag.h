#pragma once

#include <span>
#include <vector>

#include "core/planes.h"
#include "core/reduce.h"
#include "core/vec3.h"
#include "fluid/field.h"
#include "fluid/grid.h"

namespace bough {

// An upright box of rigid foliage, such as a hedge or a canopy, in the tunnel's axes.
struct PorousBlock {
  Vec3 base;  // m, the middle of its underside
  Vec3 size;  // m, along its own axes
  Yaw<double> yaw;
  // 1/m, in layers of equal thickness from the bottom up. The air slows at this times its speed squared.
  std::vector<double> drag_density;

  Bounds bounds() const;
  // The point of the block that is nearest to another.
  Vec3 nearest_to(const Vec3& point) const;

  // m^2 of its plan that lie within the plan of a box.
  double area_within(const Bounds& box) const;
  // The integral of the drag density between two heights (m).
  double drag_between(double low, double high) const;
};

// The drag of porous blocks: du/dt = -c |u| u, with c the drag density (1/m) round each face.

// The rate c |u| (1/s) at which the blocks slow the air. Indices count from the region's first cell.
struct PorousRate {
  Index3 first;
  VelocityView drag_density, velocity;

  // Component B on face q of component A.
  template <int A, int B>
  BOUGH_KERNEL float across(const Index3& q) const {
    constexpr Index3 a = unit_step(A);
    constexpr Index3 b = unit_step(B);
    const View<float>& v = velocity[B];
    return 0.25F * ((v(q) + v(q - a)) + (v(q + b) + v(q + b - a)));
  }

  template <int A>
  BOUGH_KERNEL float on_face(const Index3& p) const {
    const Index3 q = first + p;
    return drag_density[A](p) *
           norm(Vec3f{velocity[A](q), across<A, (A + 1) % 3>(q), across<A, (A + 2) % 3>(q)});
  }

  // The largest on a cell's three faces.
  BOUGH_KERNEL float operator()(int i, int j, int k) const {
    const Index3 p{i, j, k};
    return max(on_face<0>(p), max(on_face<1>(p), on_face<2>(p)));
  }
};

// Explicit, because an implicit drag that is followed by a projection is too weak by 1 + rate x dt, even in
// a steady flow. The step is kept short enough for it.
struct ApplyPorousDrag {
  PorousRate rate;
  VelocityView next;
  float dt;      // s
  float weight;  // of the stage

  template <int A>
  BOUGH_KERNEL float loss(const Index3& p) const {
    // Should the air speed up within a step, drag may stop it but never turn it round.
    return weight * min(dt * rate.on_face<A>(p), 1.0F) * rate.velocity[A](rate.first + p);
  }

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    const Index3 p{i, j, k};
    const Vec3f lost{loss<0>(p), loss<1>(p), loss<2>(p)};
    next[0](rate.first + p) -= lost.x;
    next[1](rate.first + p) -= lost.y;
    next[2](rate.first + p) -= lost.z;
  }
};

// Porous blocks laid on a grid. Each face takes the mean drag density of the cell-sized box round it, and
// blocks that overlap add up. What lies outside the grid is left out.
class PorousDrag {
 public:
  PorousDrag(Backend backend, const Grid& grid, std::span<const PorousBlock> blocks);

  static std::size_t bytes_for(const Grid& grid, std::span<const PorousBlock> blocks);

  // Adds the drag on `current` to `next`, for a stage of a step of `dt` (s).
  void apply(const PlaneBatch& batch, const Velocity& current, const Velocity& next, Stage stage,
             double dt) const;

  void measure(const Velocity& velocity);
  // The longest step (s) for the velocity last measured; infinite where nothing in this grid is slowed.
  double stable_step(double cfl) const;

 private:
  PorousRate rate_of(const Velocity& velocity) const;

  Region region_;
  std::array<Buffer<float>, 3> drag_density_;  // 1/m, on the faces of the region
  Largest fastest_rate_;
};

}  // namespace bough
