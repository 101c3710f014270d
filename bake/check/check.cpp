// Finds a bake's files, and which kind it is.

#include <fmt/format.h>

#include <algorithm>

#include "bake/check/checks.h"
#include "core/error.h"
#include "core/text.h"

namespace bough {
namespace {

namespace fs = std::filesystem;

bool ends_in(const fs::path& file, std::initializer_list<std::string_view> endings) {
  return std::ranges::count(endings, lower_case(file.extension().string())) > 0;
}

// Those with the mesh's own name, or with that and then Pivot Painter's.
std::vector<fs::path> textures_beside(const fs::path& mesh) {
  const std::string stem = lower_case(mesh.stem().string());
  std::vector<fs::path> found;
  for (const fs::directory_entry& entry :
       fs::directory_iterator(mesh.has_parent_path() ? mesh.parent_path() : ".")) {
    const std::string name = lower_case(entry.path().stem().string());
    const bool is_named = name.starts_with(stem + "_rgb_pivotpos") || name.starts_with(stem + "_rgb_xvector");
    if ((is_named && ends_in(entry, {".exr", ".tga", ".png"})) ||
        (name == stem && ends_in(entry, {".exr", ".tga"})))
      found.push_back(mesh.parent_path() / entry.path().filename());
  }
  std::ranges::sort(found);
  return std::ranges::any_of(found, [](const fs::path& file) { return ends_in(file, {".exr"}); })
             ? found
             : std::vector<fs::path>();
}

NamedTexture open_texture(const fs::path& file, Verdict& verdict) {
  verdict.files.push_back(file);
  return {read_texture(file), file.filename().string()};
}

// In either order. A noise texture among them is passed over.
void check_with_textures(const MeshModel& model, std::vector<fs::path> files, Verdict& verdict) {
  const auto is_called = [](const fs::path& file, std::string_view word) {
    return lower_case(file.stem().string()).find(word) != std::string::npos;
  };
  if (files.size() > 2)
    std::erase_if(files,
                  [&](const fs::path& file) { return lower_case(file.stem().string()).ends_with("noise"); });
  if (files.empty() || files.size() > 2)
    throw InputError(verdict.files.front().string() +
                     ": Pivot Painter has two textures. Name the one of pivots and the one of XVectors");
  std::ranges::stable_sort(files, {}, [&](const fs::path& file) {
    return std::pair(is_called(file, "xvector"), !ends_in(file, {".exr"}));
  });
  if (files.size() == 1 && (is_called(files.front(), "xvector") || !ends_in(files.front(), {".exr"})))
    throw InputError(files.front().string() + ": give the EXR of pivots too");
  verdict.kind = "pivot-painter";
  const NamedTexture pivots = open_texture(files.front(), verdict);
  check_pivot_painter(model.surface, pivots,
                      files.size() > 1 ? std::optional(open_texture(files.back(), verdict)) : std::nullopt,
                      verdict);
  check_lower_levels(model, pivots.texture.width, pivots.texture.height, verdict);
}

void check_files_are_there(const fs::path& folder, const Manifest& manifest, Verdict& verdict) {
  std::vector<std::string> missing;
  if (manifest.kind != "skeleton" || manifest.leaf_uv_set)
    missing.push_back(Asset{.name = manifest.name}.shader_file());
  for (const auto& [sampler, file] : manifest.textures) missing.push_back(file);
  std::erase_if(missing, [&](const std::string& file) { return fs::exists(folder / file); });
  if (missing.empty()) return;
  verdict.faults.push_back({"missing_files", fmt::format("the folder has lost {}", fmt::join(missing, ", ")),
                            "Copy the whole folder, or bake it again"});
}

void check_by_manifest(MeshModel model, const fs::path& folder, const Manifest& manifest, Verdict& verdict) {
  const Asset names{manifest.kind, manifest.name};
  const auto texture = [&](const std::string& sampler) {
    if (!manifest.textures.contains(sampler))
      throw InputError(
          fmt::format("{}: it names no {}. Bake it again", (folder / manifest_name).string(), sampler));
    return open_texture(folder / manifest.textures.at(sampler), verdict);
  };
  const auto other = [&](const std::string& file) { return verdict.files.emplace_back(folder / file); };
  if (manifest.kind == "grass") return check_grass(std::move(model), verdict);
  if (manifest.kind == "morph") return check_morph(model.surface, manifest.mean_colour, verdict);
  if (manifest.kind == "skeleton")
    return check_skeleton(model, read_dynamic_wind_joints(other(names.dynamic_wind_file())), verdict);
  if (names.has_runtime()) {
    const NamedTexture twigs = texture("twig_texture");
    check_articulated(model, twigs, read_bytes(other(names.runtime_file()), 1U << 26U), verdict);
    return check_lower_levels(model, lookup_side, lookup_side, verdict);
  }
  if (manifest.kind == "modal") {
    const NamedTexture shapes = texture("shape_texture");
    check_modal(model, shapes, read_bytes(other(names.filters_file()), 1U << 26U), verdict);
    return check_lower_levels(model, lookup_side, lookup_side, verdict);
  }
  const NamedTexture first = texture(manifest.kind == "vat" ? "offset_texture" : "pivot_texture");
  if (manifest.kind == "vat") {
    check_vat(model.surface, first, texture("rotation_texture"), verdict);
    return check_lower_levels(model, lookup_side, lookup_side, verdict);
  }
  check_pivot_painter(model.surface, first, texture("axis_texture"), verdict);
  check_lower_levels(model, first.texture.width, first.texture.height, verdict);
}

// Empty if there are none.
std::string faults_in_draft(const fs::path& draft) {
  std::vector<std::string> faults;
  try {
    for (const Fault& fault : check_bake(draft, {}, {}).faults)
      faults.push_back(fmt::format("{}: {}", fault.kind, fault.message));
  } catch (const InputError& error) {
    const std::string_view cause = error.what();
    faults.emplace_back(cause.substr(cause.starts_with(draft.string()) ? draft.string().size() + 1 : 0));
  }
  return fmt::to_string(fmt::join(faults, "; "));
}

}  // namespace

Verdict check_bake(const fs::path& path, std::span<const fs::path> textures, const ImportOptions& options) {
  const bool is_folder = fs::is_directory(path) || path.filename() == manifest_name;
  const fs::path folder = is_folder ? folder_of_bake(path) : path.parent_path();
  if (is_folder && !is_bake(folder))
    throw InputError(fmt::format("{}: it has no {}. For another tool's bake, name the mesh and its textures",
                                 path.string(), manifest_name));
  std::optional<Manifest> manifest = is_bake(folder) ? std::optional(read_manifest(folder)) : std::nullopt;
  const fs::path mesh = is_folder && manifest ? folder / Asset{.name = manifest->name}.mesh_file() : path;
  // It speaks for its own mesh in any format, and for textures only if they are its own.
  const auto is_listed = [&](const fs::path& file) {
    std::error_code ignored;
    return std::ranges::any_of(manifest->textures, [&](const auto& entry) {
      return fs::equivalent(folder / entry.second, file, ignored);
    });
  };
  if (manifest && (mesh.stem() != manifest->name || !std::ranges::all_of(textures, is_listed)))
    manifest.reset();

  Verdict verdict{.files = {mesh}};
  // The options describe the user's own mesh. The one that was baked is in metres, with y up.
  const bool is_as_baked = manifest && ends_in(mesh, {".glb"});
  MeshModel model = read_mesh(mesh, is_as_baked ? ImportOptions{} : options);
  std::vector<fs::path> files =
      textures.empty() ? textures_beside(mesh) : std::vector(textures.begin(), textures.end());
  const fs::path wind_file = mesh.parent_path() / Asset{.name = mesh.stem().string()}.dynamic_wind_file();
  if (files.empty() && !model.bones.empty() && fs::exists(wind_file)) files = {wind_file};
  if (manifest) {
    verdict.kind = manifest->kind;
    if (is_folder) check_files_are_there(folder, *manifest, verdict);
    if (verdict.faults.empty()) check_by_manifest(std::move(model), folder, *manifest, verdict);
  } else if (files.size() == 1 && ends_in(files.front(), {".json"})) {
    verdict.kind = "skeleton";
    check_skeleton(model, read_dynamic_wind_joints(verdict.files.emplace_back(files.front())), verdict);
  } else if (!files.empty()) {
    check_with_textures(model, files, verdict);
  } else if (model.surface.uv_sets.size() > 2) {
    verdict.kind = "grass";
    check_grass(std::move(model), verdict);
  } else {
    throw InputError(
        fmt::format("{}: no textures lie beside it, and it has no third UV set, as grass would. Name its "
                    "textures after it, or give the folder of one of Bough's bakes",
                    mesh.string()));
  }
  return verdict;
}

std::string write_checked_bake(const Output& folder, const Asset& asset, BakeJob& job) {
  return write_bake(folder, asset, job, [&](const fs::path& draft) {
    const std::string faults = faults_in_draft(draft);
    if (faults.empty()) return;
    throw RunError(
        fmt::format("{}: its {} bake fails the check, so nothing was written. {}. `bough inspect` shows how "
                    "the plant was read, and keys such as tree.parents and tree.plants overrule that",
                    job.experiment.source.string(), asset.kind, faults));
  });
}

}  // namespace bough
