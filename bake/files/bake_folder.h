#pragma once

// A bake's folder. Its bake.json names the files, and states the facts.

#include <filesystem>

#include "bake/asset.h"
#include "sim/scene/scene.h"

namespace bough {

inline constexpr const char* manifest_name = "bake.json";

// Throws an InputError unless a bake may be written there.
void require_room_for_bake(const std::filesystem::path& folder, bool replace);

// Writes all of its files or none, and returns the text of bake.json. It replaces an earlier bake only if
// told to, and never an input.
std::string write_bake(const std::filesystem::path& folder, const Asset& asset, bool replace,
                       std::span<const InputFile> inputs, std::vector<std::string>& warnings);

// What bake.json says of the files.
struct Manifest {
  std::string kind, name;
  Vec3 origin;
  std::vector<int> baked_uv_sets;
  std::map<std::string, std::string> textures;  // files, by their samplers
  std::vector<double> mean_colour;              // of the vertices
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
