#pragma once

#include <functional>

#include "core/backend.h"
#include "sim/models/motion_model.h"
#include "sim/step/simulation.h"

namespace bough {

// One run from rest, with gusts of its own.
struct Episode {
  std::size_t lead_in = 0;     // frames before the first that counts: one of calm, and then the spin-up
  std::vector<Vec3f> wind;     // for every frame, at each station
  std::vector<Vec3f> weather;  // for every frame
  std::vector<Vec3f> tips;     // for the frames that count, the displacement of each

  std::size_t frames() const { return weather.size(); }
};

// All that the physics teaches about one tree in one wind. The episodes are of equal length.
struct TrainingData {
  double dt = 0;  // s between frames
  std::vector<Episode> episodes;
  std::vector<Pose> snapshots;  // a few hundred, spread through the episodes
  StaticBend bend;

  // The clock runs on from one episode to the next.
  MotionInput input(std::size_t episode, std::size_t frame) const {
    const Episode& from = episodes[episode];
    return {static_cast<double>(episode * from.frames() + frame) * dt, dt,
            std::span(from.wind).subspan(frame * bend.wind.size(), bend.wind.size()), from.weather[frame]};
  }
  std::span<const Vec3f> tips(std::size_t episode, std::size_t frame) const {
    const Episode& from = episodes[episode];
    return std::span(from.tips).subspan((frame - from.lead_in) * bend.tips.size(), bend.tips.size());
  }
  // Of each episode.
  std::size_t lead_in() const { return episodes.front().lead_in; }
  std::size_t frames() const { return episodes.front().frames(); }
  std::size_t counted_frames() const { return frames() - lead_in(); }
};

// Simulates the scene once for each seed, and returns the data of each tree. `after_frame` is called at
// every frame, from any thread. Throws Divergence.
std::vector<TrainingData> simulate_training_data(const Scene& scene, Backend backend,
                                                 std::span<const std::uint64_t> seeds,
                                                 Observation observation,
                                                 const std::function<void()>& after_frame);

// Of each episode, with its lead-in.
std::size_t training_frames(const Timing& timing, double rate);
// About the most memory that the data and their fits take.
std::size_t training_bytes(Stands stands, const Timing& timing, const RecordSection& record,
                           std::size_t episodes);

}  // namespace bough
