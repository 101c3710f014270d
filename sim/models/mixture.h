#pragma once

// Copies of one model, each with parameters of its own, whose motions are added with fixed weights. That is
// how a model is played between the winds of its fit: its parameters multiply each other, so their own mean
// would be no model of anything.

#include "sim/models/motion_model.h"
#include "sim/models/weather_grid.h"

namespace bough {

// Adds a copy to a mixture's parameters, each of which has a first axis that counts the copies.
void add_to_mixture(Parameters copy, double weight, Parameters& mixture);
// Empty for any other parameters.
std::vector<WeatherGrid::Share> mixture_shares(const Parameters& mixture);

// A mixture, or else the model alone.
std::unique_ptr<MotionModel> make_model(const ModelKind& kind, const ModelContext& context,
                                        const Parameters& parameters);

}  // namespace bough
