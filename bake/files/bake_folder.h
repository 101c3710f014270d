#pragma once

// A bake's folder. Its bake.json names the files, and states the facts.

#include <filesystem>

#include "bake/asset.h"
#include "bake/bakes.h"
#include "sim/record/output_claim.h"

namespace bough {

inline constexpr const char* manifest_name = "bake.json";

// Throws an InputError unless a bake may be written there.
void require_room_for_bake(const Output& folder);

// Writes all of its files or none, with the job's experiment, and returns the text of bake.json. It replaces
// only what an earlier bake wrote, and that only if told to. `approve` is as for write_together().
std::string write_bake(Output folder, const Asset& asset, BakeJob& job, const Approval& approve = {});

// Its files, and those that it was made from.
void add_bake(const std::filesystem::path& folder, Inputs& inputs);

// What bake.json says of the files.
struct Manifest {
  std::string kind, name;
  Vec3 origin;
  std::vector<int> baked_uv_sets;
  std::map<std::string, std::string> textures;  // files, by their samplers
  std::vector<double> mean_colour;              // of the vertices
  std::optional<int> leaf_uv_set;
};

// The path may be the folder, or its bake.json.
bool is_bake(const std::filesystem::path& path);
std::filesystem::path folder_of_bake(const std::filesystem::path& path);
// These throw an InputError that names what is missing or damaged.
Manifest read_manifest(const std::filesystem::path& folder);
// With all that is needed to play it, but not its facts.
Asset read_bake(const std::filesystem::path& folder);
std::vector<std::string> read_dynamic_wind_joints(const std::filesystem::path& file);

}  // namespace bough
