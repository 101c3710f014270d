#pragma once

#include "sim/fit/optimisers.h"
#include "sim/models/motion_model.h"

namespace bough {

// One model of one tree, whose parameters are to be found. Those that the user gave are held.
struct Candidate {
  const ModelKind& kind;
  const ModelContext& context;
  const Parameters& given;

  std::unique_ptr<MotionModel> make(const Parameters& parameters) const {
    return kind.make(context, parameters);
  }
  bool is_given(std::string_view name) const { return given.has(name) && !given[name].empty(); }
};

// Fills the residuals of a model that has not yet been advanced. They should be of order one in all.
using Misfit = std::function<void(MotionModel&, std::span<double>)>;

struct Effort {
  double tolerance;
  int most_iterations;
};

// Least squares over all the parameters that are not held.
void tune(const Candidate& candidate, const Misfit& misfit, std::size_t residuals, Effort effort,
          Parameters& parameters);

// The same over the gains alone, against the tips' static bend. None goes negative: a level that leans into
// the wind would match the mean and spoil the motion.
void match_bend(const Candidate& candidate, const StaticBend& bend, Parameters& parameters);

// The defaults for this tree and wind, and what the user gave.
Parameters first_parameters(const Candidate& candidate, const StaticBend& bend);

}  // namespace bough
