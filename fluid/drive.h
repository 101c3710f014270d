#pragma once

#include <memory>

#include "core/planes.h"
#include "core/reduce.h"
#include "core/view.h"
#include "fluid/field.h"
#include "fluid/layers.h"
#include "fluid/wind.h"

namespace bough {

// Changes the horizontal wind, at each height in proportion to the mean profile.
struct DriveAir {
  VelocityView next;
  const float* profile;  // of each layer of cells from the ground up; 1 at the reference height
  float along, across;   // m/s at the reference height

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    const float scale = profile[k];
    next[0](i, j, k) += scale * along;
    next[1](i, j, k) += scale * across;
  }
};

// Makes the whole box follow a wind's history H(t). With s(z) the mean profile, s H has no divergence and
// does not advect itself, so under the force s dH/dt it solves the equations, whichever way it blows.
class Drive {
 public:
  // The wind must have a history. `ground_drag` is the ground's stress over density and speed squared.
  Drive(Backend backend, const Wind& wind, const Grid& grid, double ground_drag);

  // The most (m/s) by which the wind's change can raise any speed within `span` (s) of `time`.
  double speed_gain(double time, double span) const {
    return top_scale_ * history_->largest_change(time, time + span);
  }

  void begin_step(double time, double dt);
  // Adds the force of the step's n-th stage.
  void apply(const PlaneBatch& batch, const Velocity& next, int stage) const;

  // Whether the wind leaves by the outlet all through the step. If not, the outlet must let it in.
  bool blows_to_outlet() const;
  // m/s in this step: the wind along x at mid-height, and its gain at the reference height.
  double outlet_speed() const { return middle_scale_ * (start_.x + end_.x) / 2; }
  double gain_along() const { return end_.x - start_.x; }

 private:
  std::shared_ptr<const WindHistory> history_;
  Grid grid_;
  double ground_drag_;
  double ground_scale_, middle_scale_, top_scale_;  // of the profile
  Buffer<float> profile_;                           // see DriveAir
  Vec3 start_, end_;                                // m/s, of the step
  double dt_ = 0;
};

// The terms of the flow through the first cross-section, in m/s times square cell widths.
struct FlowThroughSection {
  View<float> u;
  TabledLayers layers;

  BOUGH_KERNEL double operator()(int j, int /*unused*/, int k) const { return layers[k].height * u(0, j, k); }
};

// Shares what that flow lacks evenly over every cross-section.
struct MakeUpFlow {
  View<float> u;
  const double* measured;
  double wanted, per_area;

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    u(i, j, k) += static_cast<float>((wanted - *measured) * per_area);
  }
};

// The even pressure gradient that keeps the air going round a box that is periodic along x. It holds the flow
// through the box, and so comes to just what the ground and the trees take.
class Pump {
 public:
  // `flow` is the integral of the wind's height factor over one cross-section, in square cell widths.
  Pump(Backend backend, const Grid& grid, double flow, const Ranks& ranks)
      : cells_(grid.cells),
        area_(cells_.ny * grid.size().z / grid.cell_size),
        flow_(flow),
        measured_(backend, {cells_.ny, 1, cells_.nz}, ranks) {}

  // `time_factor` is the wind's along x.
  void begin_step(const Velocity& velocity, TabledLayers layers, double time_factor) {
    measured_.run(FlowThroughSection{velocity[0].view(), layers});
    wanted_ = time_factor * flow_;
  }

  void apply(const PlaneBatch& batch, const Velocity& next, Stage stage) const {
    batch.run(cells_.nx, cells_.ny,
              MakeUpFlow{next[0].view(), measured_.result_for_kernels(), wanted_, stage.weight / area_});
  }

 private:
  Extent cells_;
  double area_, flow_, wanted_ = 0;
  Sum measured_;
};

}  // namespace bough
