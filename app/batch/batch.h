#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "app/common/command.h"
#include "bake/bakes.h"
#include "sim/config/experiment.h"

namespace bough::app {

// Which of the files in an artist's folder are plants, and what each one's bake is called.

struct PlantFile {
  std::filesystem::path file;            // a mesh or an experiment
  std::string name;                      // no two are alike, in any letter case
  std::optional<Experiment> experiment;  // with no --set options; empty if it is faulty
};

struct PlantFolder {
  std::vector<PlantFile> plants;  // in the order of their paths
  std::vector<std::string> warnings;
};

inline constexpr const char* batch_summary_name = "summary.csv";

// It looks into sub-folders, but not into hidden ones, bakes or `output`.
PlantFolder find_plants(const std::filesystem::path& folder, const std::filesystem::path& output);

bool is_folder_of_plants(const std::filesystem::path& input);

// Each plant of the input to a folder of its own in the output, with a summary of them all.
Exit bake_each_in_folder(const BakeKind& kind, const Arguments& arguments);

}  // namespace bough::app
