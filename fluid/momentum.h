#pragma once

#include "core/planes.h"
#include "fluid/momentum_kernels.h"

namespace bough {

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
