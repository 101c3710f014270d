#pragma once

#include "sim/models/motion_model.h"

namespace bough {

// On one core of this machine, with the model in the cache.
struct ModelCost {
  double update_seconds = 0;  // of advance()
  double pose_seconds = 0;    // of pose(), which a game would leave to the GPU
  std::size_t state_bytes = 0;
};

// Plays the inputs over and over for a few hundredths of a second, and takes the quickest round.
ModelCost measure_cost(MotionModel& model, std::span<const MotionInput> inputs, std::size_t segments);

}  // namespace bough
