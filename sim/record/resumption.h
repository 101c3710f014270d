#pragma once

// Whether a run may go on from a recording.

#include "sim/record/recording.h"
#include "sim/scene/scene.h"

namespace bough {

// How the run would differ from the recorded one, in a phrase for each change. A run.duration that covers
// what is recorded is none, and nor is an input that has only moved.
std::vector<std::string> changes_since(const Recording& recording, const Scene& scene, Backend backend);
bool is_other_length_of_measured_wind(const Recording& recording, const Scene& scene);

// A digest of all that decides a run's state at a given step.
std::string run_identity(const Scene& scene, Backend backend);

}  // namespace bough
