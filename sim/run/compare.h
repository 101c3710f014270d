#pragma once

#include <array>

#include "sim/models/score.h"
#include "sim/record/recording.h"

namespace bough {

struct Scores {
  Score tips;
  BranchScore branches;
};

// A model that another program added to the recording has only the scores of its tips.
struct ModelReport {
  std::string name;
  bool fitted = false;
  Scores whole;
  std::array<Scores, branch_levels> levels;
  std::optional<ModelCost> cost;
  Parameters parameters;
  std::vector<Score> copies;  // if they are scattered
};

// Of all the copies in a stand. The scores of branches, and the costs, are the first copy's.
struct TreeReport {
  std::string name;
  bool is_scattered = false;
  Score reference;  // against itself
  std::vector<ModelReport> models;
  WindStatistics top_wind;
  std::vector<CopySummary> copies;
  std::vector<Score> copy_references;
};

struct Comparison {
  std::vector<TreeReport> trees;
  std::vector<std::string> warnings;
};

// A caller's own. Given a stand's name and a frame, it sets the displacements of the tracked tips. Both
// frames and tips are for all the copies, in the world's axes.
struct GuestModel {
  std::string name;
  std::function<void(const std::string&, const MotionInput&, std::span<Vec3f>)> play;
};

// Scores a recording's cheap models against its physical motion. With `settings`, as for --set, it plays
// them afresh in the recorded wind. The recording is never changed.
Comparison compare_models(const Recording& recording, std::span<const std::string> settings = {},
                          std::span<const GuestModel> guests = {});

}  // namespace bough
