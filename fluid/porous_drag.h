#pragma once

#include <span>

#include "core/planes.h"
#include "core/reduce.h"
#include "fluid/porous_block.h"
#include "fluid/porous_kernels.h"
#include "fluid/stage.h"

namespace bough {

// Porous blocks laid on a grid. Each face takes the mean drag density of the cell-sized cube round it, and
// blocks that overlap add up. What lies outside the grid is left out.
class PorousDrag {
 public:
  PorousDrag(Backend backend, const Grid& grid, std::span<const PorousBlock> blocks);

  static std::size_t bytes_for(const Grid& grid, std::span<const PorousBlock> blocks);

  // Adds the drag on `current` to `next`, for a stage of a step of `dt` (s).
  void apply(const PlaneBatch& batch, const Velocity& current, const Velocity& next, Stage stage,
             double dt) const;

  void measure(const Velocity& velocity);
  // The longest step (s) for the velocity last measured; infinite where nothing is slowed.
  double stable_step(double cfl) const;

 private:
  PorousRate rate_of(const Velocity& velocity) const;

  Region region_;
  std::array<Buffer<float>, 3> drag_density_;  // 1/m, on the faces of the region
  Largest fastest_rate_;
};

}  // namespace bough
