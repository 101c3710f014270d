#pragma once

#include <functional>

#include "core/backend.h"
#include "sim/fit/training_data.h"
#include "sim/step/simulation.h"

namespace bough {

// Simulates the scene once for each seed, and returns the data of each tree. `after_frame` is called at
// every frame, from any thread. Throws Divergence.
std::vector<TrainingData> simulate_training_data(const Scene& scene, Backend backend,
                                                 std::span<const std::uint64_t> seeds,
                                                 Observation observation,
                                                 const std::function<void()>& after_frame);

// Of each episode, with its lead-in.
std::size_t training_frames(const Scene& scene);
// About the most memory that the data and their fits take.
std::size_t training_bytes(const Scene& scene, std::size_t episodes);

}  // namespace bough
