#pragma once

// Results as JSON, for --json and for the cases of a sweep.

#include "app/common/common.h"
#include "sim/run/compare.h"
#include "sim/run/run.h"

namespace bough::app {

Json trees_as_json(const Scene& scene);
Json run_as_json(const Scene& scene, Backend backend, const RunReport& report, double wall_seconds);
Json recording_as_json(const Recording& recording);
Json comparison_as_json(const Recording& recording, const Comparison& comparison);

// A companion's gusts are not the run's, so only its statistics mean anything.
inline bool is_companion(const ModelReport& model) { return model.name.find('/') != std::string::npos; }

}  // namespace bough::app
