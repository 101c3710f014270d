#pragma once

#include "sim/fit/training.h"
#include "sim/fit/tuning.h"

namespace bough {

struct Fitted {
  Parameters parameters;
  Parameters scores;  // on the motion that it was fitted to
};

// Minimises dynamic_error^2, plus `mean_weight` times the square of the mean bend's error over the sway.
Fitted fit_to_frames(const Candidate& candidate, const TrainingData& training, double mean_weight);

// For Pivot Painter on its own noise: matches each tip's mean and its deviation along each axis, and the
// shape of the spectrum.
Fitted fit_to_statistics(const Candidate& candidate, const TrainingData& training);

}  // namespace bough
