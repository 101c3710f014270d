#pragma once

#include "core/reduce.h"
#include "core/view.h"
#include "fluid/field.h"

namespace bough {

// The terms of the flow through the first cross-section, in m/s times cell faces.
struct FlowThroughSection {
  View<float> u;

  BOUGH_KERNEL double operator()(int j, int /*unused*/, int k) const { return u(0, j, k); }
};

// Shares what that flow lacks evenly among the faces of every cross-section.
struct MakeUpFlow {
  View<float> u;
  const double* measured;
  double wanted, per_face;

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    u(i, j, k) += static_cast<float>((wanted - *measured) * per_face);
  }
};

// The even pressure gradient that keeps the air going round a box that is periodic along x. It holds the flow
// through the box, and so comes to just what the ground and the trees take.
class Pump {
 public:
  // `flow` is the sum of the wind's height factor over one cross-section of faces.
  Pump(Backend backend, Extent cells, double flow)
      : cells_(cells), flow_(flow), measured_(backend, {cells.ny, 1, cells.nz}) {}

  // `time_factor` is the wind's along x.
  void begin_step(const Velocity& velocity, double time_factor) {
    measured_.run(FlowThroughSection{velocity[0].view()});
    wanted_ = time_factor * flow_;
  }

  void apply(const PlaneBatch& batch, const Velocity& next, Stage stage) const {
    batch.run(cells_.nx, cells_.ny,
              MakeUpFlow{next[0].view(), measured_.result_for_kernels(), wanted_,
                         static_cast<double>(stage.weight) / cells_.ny / cells_.nz});
  }

 private:
  Extent cells_;
  double flow_, wanted_ = 0;
  Sum measured_;
};

}  // namespace bough
