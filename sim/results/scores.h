#pragma once

// The cheap models' scores and fits, as JSON.

#include "sim/fit/fit.h"
#include "sim/results/json.h"
#include "sim/run/compare.h"

namespace bough {

// A companion's gusts are not the run's, so only its statistics mean anything.
inline bool is_companion(const ModelReport& model) { return model.name.find('/') != std::string::npos; }

// A companion's is inside its model's.
Json& model_entry(Json& models, std::string_view model);
// Those that are keys of the experiment file.
Json declared_as_json(std::string_view model, const Parameters& parameters);
// Of the modal model, which declares none, nothing.
Parameters declared_at(const FittedModel& model, std::size_t anchor, const WeatherGrid& grid);
double speed_of(const WeatherGrid& grid, std::size_t anchor);
double heading_of(const WeatherGrid& grid, std::size_t anchor);

Json fit_as_json(const Fit& fit);
Json comparison_as_json(const Recording& recording, const Comparison& comparison);

}  // namespace bough
