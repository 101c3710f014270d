#pragma once

#include <functional>

#include "core/backend.h"
#include "sim/fit/lesson.h"
#include "sim/scene/scene.h"

namespace bough {

// Simulates the scene once for each seed, and returns a lesson for each tree. `after_frame` is called at
// every frame, from any thread. Throws Divergence.
std::vector<Lesson> teach(const Scene& scene, Backend backend, std::span<const std::uint64_t> seeds,
                          std::span<const Stations> stations, const std::function<void()>& after_frame);

// Of each episode, with its lead-in.
std::size_t lesson_frames(const Timing& timing);
// About the most memory that the lessons and their fits take.
std::size_t lesson_bytes(const Scene& scene, std::size_t episodes);

}  // namespace bough
