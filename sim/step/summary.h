#pragma once

#include "sim/step/simulation.h"

namespace bough {

// What a run has found of one segment of one copy. The peak needs a frame.
struct SegmentSummary {
  SegmentPose mean_pose;
  StressRatios peak;
};

// Takes the segments of some of a stand's copies. Those come in their order, a few MB at a time.
using SegmentListener = std::function<void(std::size_t stand, const Portion& copies,
                                           const std::vector<SegmentSummary>& segments)>;

// What it has found of each of a stand's copies.
struct StandSummary {
  std::vector<double> peak_moments;  // N m
  std::vector<CriticalWinds> winds;
};

// Of a simulation that is observed and measures its exposure. Every rank takes part, but only the first
// listens, knows whether it `has_frames`, and gets all the copies. With no frame the result is empty.
std::vector<StandSummary> summarise(Simulation& simulation, const Scene& scene, bool has_frames = false,
                                    const SegmentListener& listener = {});

}  // namespace bough
