#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "app/batch/batch.h"
#include "bake/files/bake_folder.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/config/experiment_file.h"
#include "sim/config/named_files.h"

namespace bough::app {
namespace {

namespace fs = std::filesystem;

bool has_ending(const fs::path& file, std::initializer_list<std::string_view> endings) {
  return std::ranges::count(endings, lower_case(file.extension().string())) > 0;
}

// By its name where that can tell, so that a damaged one is reported and not passed over.
bool is_mesh_file(const fs::path& file) {
  return has_ending(file, {".glb", ".gltf", ".fbx", ".obj", ".ply"}) ||
         (has_ending(file, {".xml"}) && first_bytes(file, 4096).find("<SpeedTreeRaw") != std::string::npos);
}

bool is_unreadable_model(const fs::path& file) {
  return has_ending(file, {".3ds", ".abc", ".blend", ".dae", ".ma", ".max", ".mb", ".spm", ".st", ".st9",
                           ".stl", ".usd", ".usda", ".usdc", ".usdz"});
}

// Other tools have TOML files too, and so do species.
bool is_plant_experiment(const fs::path& file) {
  if (!has_ending(file, {".toml"})) return false;
  const std::string text = first_bytes(file, 1U << 20U);
  // The last two are how UTF-16 starts.
  return text.find("[tree]") != std::string::npos || text.starts_with("\xff\xfe") ||
         text.starts_with("\xfe\xff");
}

void list_files(const fs::path& folder, const fs::path& output, std::set<fs::path>& visited,
                std::vector<fs::path>& files, std::vector<std::string>& warnings) {
  // A link may lead back.
  if (!visited.insert(full_path(folder)).second) return;
  std::error_code failure;
  std::set<fs::path> entries;
  for (fs::directory_iterator at(folder, failure), end; at != end; at.increment(failure)) entries.insert(*at);
  if (failure)
    warnings.push_back(fmt::format("{} could not be listed: {}", folder.string(), failure.message()));
  for (const fs::path& entry : entries) {
    if (entry.filename().string().starts_with('.')) continue;
    if (!fs::is_directory(entry, failure)) {
      files.push_back(entry);
    } else if (!is_bake(entry) && !fs::equivalent(entry, output, failure)) {
      list_files(entry, output, visited, files, warnings);
    }
  }
}

PlantFile plant_in(const fs::path& file) {
  PlantFile plant{file, file.stem().string()};
  try {
    plant.experiment = read_experiment(file);
  } catch (const InputError&) {
    return plant;  // its own bake will say why
  }
  // As `bough init` calls it.
  const std::vector<TreeSection>& trees = plant.experiment->trees;
  if (file.filename() == experiment_file_name && !trees.empty() && !trees.front().file.empty())
    plant.name = trees.front().file.stem().string();
  return plant;
}

// A faulty experiment still speaks for the mesh that it seems to name, which would be wrong without it.
bool speaks_for(const PlantFile& plant, const fs::path& mesh) {
  if (!plant.experiment) {
    const std::string text = first_bytes(plant.file, 1U << 20U);
    return plant.file.parent_path() == mesh.parent_path() && std::ranges::any_of("\"'/", [&](char before) {
             return text.find(before + mesh.filename().string()) != std::string::npos;
           });
  }
  return std::ranges::any_of(files_named_in(*plant.experiment), [&](const fs::path& named) {
    std::error_code ignored;
    return fs::equivalent(named, mesh, ignored);
  });
}

// Those that share a name take their folders into it, then their endings, and at last a number.
void tell_apart(std::vector<PlantFile>& plants, const fs::path& folder) {
  const auto rename_alike = [&](const std::function<std::string(const PlantFile&)>& longer) {
    std::map<std::string, int> counts{{batch_summary_name, 1}};
    for (const PlantFile& plant : plants) ++counts[lower_case(plant.name)];
    bool are_any = false;
    for (PlantFile& plant : plants) {
      if (counts[lower_case(plant.name)] == 1) continue;
      plant.name = longer(plant);
      are_any = true;
    }
    return are_any;
  };
  rename_alike([&](const PlantFile& plant) {
    std::string start;
    for (const fs::path& part : plant.file.lexically_relative(folder).parent_path())
      start += part == plant.name ? "" : part.string() + '_';
    return start + plant.name;
  });
  rename_alike(
      [](const PlantFile& plant) { return plant.name + '_' + plant.file.extension().string().substr(1); });
  int number = 0;
  while (rename_alike([&](const PlantFile& plant) { return fmt::format("{}_{}", plant.name, ++number); })) {
  }
}

}  // namespace

PlantFolder find_plants(const fs::path& folder, const fs::path& output) {
  PlantFolder found;
  std::set<fs::path> visited;
  std::vector<fs::path> files;
  list_files(folder, output, visited, files, found.warnings);

  std::vector<PlantFile> experiments;
  for (const fs::path& file : files) {
    if (is_plant_experiment(file)) experiments.push_back(plant_in(file));
  }
  found.plants = experiments;
  std::set<fs::path> stems;
  for (const fs::path& file : files) {
    if (!is_mesh_file(file)) continue;
    stems.insert(file.stem());
    if (std::ranges::none_of(experiments, [&](const PlantFile& plant) { return speaks_for(plant, file); }))
      found.plants.push_back(plant_in(file));
  }
  for (const fs::path& file : files) {
    if (is_unreadable_model(file) && !stems.contains(file.stem()))
      found.warnings.push_back(file.string() + " is passed over. Export it as glTF, FBX or OBJ");
  }
  std::ranges::sort(found.plants, {}, &PlantFile::file);
  tell_apart(found.plants, folder);
  return found;
}

}  // namespace bough::app
