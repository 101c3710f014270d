#include "bake/files/bake_folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "bake/files/glb.h"
#include "bake/files/preview_page.h"
#include "bake/files/texture_file.h"
#include "bake/float_texture.h"
#include "core/checksum.h"
#include "core/cpu.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/config/experiment_file.h"
#include "sim/config/named_files.h"
#include "sim/import/mesh/mesh_model.h"
#include "sim/import/mesh/pieces.h"
#include "sim/version.h"

namespace bough {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr int bake_format = 1;
constexpr std::size_t most_bytes = 1U << 26U;

Json list_of(const Vec3& v) { return {v.x + 0, v.y + 0, v.z + 0}; }

// Whole numbers are written as such.
Json json_of(const Fact::Value& value) {
  Json json = std::visit([](const auto& own) { return Json(own); }, value);
  for (std::size_t n = 0; json.is_array() && n < json.size(); ++n) {
    if (const double number = json[n]; number == std::round(number) && std::abs(number) < 1e9)
      json[n] = std::lround(number);
  }
  return json;
}

std::string manifest_of(const Asset& asset, const FileSet& files) {
  Json json{{"bake_format_version", bake_format},
            {"bough_version", version()},
            {"kind", asset.kind},
            {"name", asset.name},
            {"mesh", asset.mesh_file()},
            {"triangles", asset.surface.triangles.size()},
            {"baked_uv_sets", asset.baked_uv_sets},
            {"textures", Json::object()},
            {"origin", list_of(asset.origin)}};
  if (asset.leaf_uv_set) json["leaf_uv_set"] = *asset.leaf_uv_set;
  for (const auto& [file, texture] : asset.textures) json["textures"][texture.name] = file;
  if (asset.kind == "morph") json["mean_colour"] = list_of(mean_colour_of(asset.surface));
  for (const auto& [name, value] : asset.facts) json[Json::json_pointer("/" + name)] = json_of(value);
  for (const auto& [name, bytes] : files) json["files"].push_back(name);
  for (const auto& [name, bytes] : files) json["sha256"][name] = sha256_of_text(bytes);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json parsed(const fs::path& file) { return Json::parse(read_text(file, most_bytes)); }

// The library would cast any other number.
int index_in(const Json& json) {
  return static_cast<int>(min<std::uint64_t>(json.get_ref<const Json::number_unsigned_t&>(), 1 << 30));
}

// Less the library's own code for it.
std::string_view cause_of(const Json::exception& error) {
  const std::string_view text = error.what();
  return text.substr(text.find(' ') + 1);
}

FolderOutput with_earlier_bake(Output folder) {
  OutputClaim::clear_abandoned_drafts(folder.path);
  Json json = is_bake(folder.path)
                  ? Json::parse(read_bytes(folder.path / manifest_name, most_bytes), nullptr, false)
                  : Json();
  FolderOutput output{std::move(folder), "bake"};
  if (!json.contains("bake_format_version")) return output;
  output.earlier[manifest_name] = "";
  for (const Json& file : json["files"]) {
    if (file.is_string()) output.earlier[file] = "";
  }
  for (const auto& file : json["sha256"].items()) {
    if (file.value().is_string()) output.earlier[file.key()] = file.value();
  }
  return output;
}

Armature armature_of(MeshModel& model, const fs::path& file) {
  Armature armature{.bindings = std::move(model.skin)};
  for (const Bone& bone : model.bones) armature.joints.push_back({bone.name, bone.parent, bone.head});
  if (armature.joints.empty()) throw InputError(file.string() + ": it has lost its bones. Bake it again");
  return armature;
}

}  // namespace

void require_room_for_bake(const Output& folder) {
  const FolderOutput output = with_earlier_bake(folder);
  for (const char* name : {manifest_name, experiment_file_name}) require_writable(output, name);
}

std::string write_bake(Output folder, const Asset& asset, BakeJob& job, const Approval& approve) {
  std::vector<std::string>& warnings = job.warnings;
  GltfMaterials materials = for_gltf(asset.surface.materials);
  warnings.insert(warnings.end(), materials.warnings.begin(), materials.warnings.end());
  FileSet files = asset.files;
  files.merge(materials.files);
  files[experiment_file_name] = unsettled_experiment_as_toml(job.experiment, full_path(folder.path / "."));
  std::vector<std::pair<std::string*, std::function<std::string()>>> encoders;
  encoders.emplace_back(&files[asset.mesh_file()], [&] {
    return as_glb(asset.name, asset.surface, materials.materials, asset.armature);
  });
  if (const std::string lack = why_no_preview(asset.kind); lack.empty()) {
    encoders.emplace_back(&files[preview_page_name],
                          [&] { return preview_page(asset, materials.materials); });
  } else {
    warnings.push_back(lack);
  }
  for (const BakedTexture& own : asset.textures)
    encoders.emplace_back(&files[own.file], [&] { return encode_texture(own.file, own.texture); });
  in_parallel(encoders.size(), [&](std::size_t n) { *encoders[n].first = encoders[n].second(); });
  std::string manifest = manifest_of(asset, files);
  files[manifest_name] = manifest;

  folder.inputs.add(job.scene);
  folder.inputs.add(asset.surface);
  for (std::string& kept : write_together(with_earlier_bake(std::move(folder)), files, approve))
    warnings.push_back(std::move(kept));
  return manifest;
}

void add_bake(const fs::path& folder, Inputs& inputs) {
  for (const auto& [name, checksum] : with_earlier_bake({folder}).earlier) inputs.add(folder / name);
  inputs.add(read_experiment(folder / experiment_file_name));
}

bool is_bake(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(folder_of_bake(path) / manifest_name, ignored);
}

fs::path folder_of_bake(const fs::path& path) {
  return path.filename() == manifest_name ? path.parent_path() : path;
}

Manifest read_manifest(const fs::path& folder) {
  const fs::path file = folder / manifest_name;
  try {
    const Json json = parsed(file);
    if (json.at("bake_format_version") > bake_format)
      throw InputError(file.string() + ": a later Bough made this bake, and it needs that one");
    if (const std::string kind = json.at("kind");
        std::ranges::count(bake_kinds(), kind, &BakeKind::name) == 0)
      throw InputError(
          fmt::format("{}: {} is not a kind of bake. Bake it again", file.string(), in_quotes(kind)));
    const Json& origin = json.at("origin");
    std::vector<int> uv_sets;
    for (const Json& set : json.at("baked_uv_sets")) uv_sets.push_back(index_in(set));
    return {json.at("kind"),
            json.at("name"),
            {origin.at(0), origin.at(1), origin.at(2)},
            uv_sets,
            json.at("textures"),
            json.value("mean_colour", std::vector<double>()),
            json.contains("leaf_uv_set") ? std::optional(index_in(json["leaf_uv_set"])) : std::nullopt};
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("{}: it is damaged ({}). Bake it again", file.string(), cause_of(error)));
  }
}

Asset read_bake(const fs::path& folder) {
  const Manifest manifest = read_manifest(folder);
  Asset asset{.kind = manifest.kind,
              .name = manifest.name,
              .origin = manifest.origin,
              .baked_uv_sets = manifest.baked_uv_sets,
              .leaf_uv_set = manifest.leaf_uv_set};
  const fs::path mesh = folder / asset.mesh_file();
  MeshModel model = read_mesh(mesh);
  if (asset.kind == "skeleton" || asset.has_runtime()) asset.armature = armature_of(model, mesh);
  if (asset.kind == "skeleton") read_loop(mesh, asset.armature.value());
  if (asset.has_runtime())
    asset.files[asset.runtime_file()] = read_bytes(folder / asset.runtime_file(), most_bytes);
  const Surface& aside = model.aside.surface;
  const std::vector<int> seen = triangles_where(aside, [&](int triangle) {
    return aside.object_of(triangle) >= 0 &&
           is_drawn_still(model.surface.outline.objects[aside.object_of(triangle)]);
  });
  asset.surface = std::move(model.surface);
  if (std::vector<int> kept; !seen.empty())
    asset.surface.still = std::make_shared<const Surface>(aside.with_triangles(seen, kept));
  std::vector<int> sets = asset.baked_uv_sets;
  if (asset.leaf_uv_set) sets.push_back(*asset.leaf_uv_set);
  for (const int set : sets) {
    if (set < 0 || set >= std::ssize(asset.surface.uv_sets))
      throw InputError(fmt::format("{}: it has lost UV index {}. Bake it again", mesh.string(), set));
  }
  for (const auto& [sampler, file] : manifest.textures) {
    FloatTexture& texture =
        asset.textures.emplace_back(BakedTexture{file, read_texture(folder / file).texture}).texture;
    texture.name = sampler;
    texture.is_filtered = sampler == "noise_texture";
  }
  if (asset.kind != "skeleton" || asset.leaf_uv_set)
    asset.files[asset.shader_file()] = read_text(folder / asset.shader_file(), most_bytes);
  if (asset.kind == "modal")
    asset.files[asset.filters_file()] = read_bytes(folder / asset.filters_file(), most_bytes);
  return asset;
}

std::vector<std::string> read_dynamic_wind_joints(const fs::path& file) {
  try {
    const Json json = parsed(file);
    std::vector<std::string> names;
    for (const Json& joint : json.at("Joints")) {
      const int group = index_in(joint.at("SimulationGroupIndex"));
      if (json.at("SimulationGroups").at(group).is_object()) names.push_back(joint.at("JointName"));
    }
    return names;
  } catch (const Json::exception& error) {
    throw InputError(
        fmt::format("{}: it is not a whole Dynamic Wind file ({})", file.string(), cause_of(error)));
  }
}

}  // namespace bough
