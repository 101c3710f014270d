#pragma once

#include "sim/step/simulation.h"

namespace bough {

// What a run has found of one stand, copy by copy. All but the mean poses need a frame.
struct StandSummary {
  Pose mean_poses;
  std::vector<StressRatios> peak_ratios;  // of each segment
  std::vector<double> peak_moments;       // N m
  std::vector<CriticalWinds> winds;
};

// Of a simulation that is observed and measures its exposure. Every rank takes part, but only the first knows
// whether it `has_frames`, and gets all the copies.
std::vector<StandSummary> summarise(Simulation& simulation, const Scene& scene, bool has_frames = false);

}  // namespace bough
