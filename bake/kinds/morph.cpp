#include <fmt/core.h>

#include <numbers>

#include "bake/channels.h"
#include "bake/engine/shader_files.h"
#include "bake/files/texture_file.h"
#include "bake/kinds/kinds.h"
#include "bake/matching.h"
#include "bake/srgb.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/dynamics/skinning.h"
#include "sim/import/mesh/pieces.h"
#include "sim/scene/steady_load.h"

namespace bough {
namespace {

// Returns the largest component (m).
double paint(const std::vector<Vec3>& offsets, BakeJob& job, Surface& surface) {
  double largest = 0;
  for (const auto& [x, y, z] : offsets) largest = std::max({largest, std::abs(x), std::abs(y), std::abs(z)});
  std::vector<Rgba> colours;
  colours.reserve(offsets.size());
  for (const Vec3& offset : offsets)
    colours.push_back(
        texel_of((to_y_up(offset) / (largest > 0 ? 2 * largest : 1) + Vec3{0.5, 0.5, 0.5}).as<float>(), 1));
  set_baked_colours(surface, std::move(colours), job.warnings);
  return largest;
}

double between_meshes(BakeJob& job, Asset& asset) {
  const TreeSection section = job.experiment.trees.front();
  if (job.experiment.trees.size() > 1 || section.file.empty())
    throw InputError(job.experiment.source.string() +
                     ": a morph of two meshes needs the first as its one tree.file");
  MeshModel rest = read_mesh(section.file, section.reading);
  const auto is_a = [](const std::filesystem::path& file, std::string_view ending) {
    return lower_case(file.extension().string()).starts_with(ending);
  };
  ImportOptions options = section.reading;
  // An OBJ's or a PLY's up axis is a guess, which bending must not change.
  if (rest.up_is_guessed && (is_a(job.bent, ".obj") || is_a(job.bent, ".ply"))) options.up_axis = rest.up;
  const MeshModel bent = read_mesh(job.bent, options);
  if (const auto difference = first_difference(rest.surface, bent.surface, !is_a(section.file, ".gl"))) {
    throw InputError(fmt::format(
        "{}: it does not match {}: {}. Export both from one mesh in one format, with only its points moved",
        job.bent.string(), section.file.string(), *difference));
  }
  std::vector<Vec3> offsets = bent.surface.positions;
  for (std::size_t n = 0; n < offsets.size(); ++n) offsets[n] -= rest.surface.positions[n];
  const double largest = paint(offsets, job, rest.surface);
  if (largest == 0) job.warnings.emplace_back("the two meshes are the same, so nothing will move");
  cut_into_pieces(rest);  // for its merging of repeated vertices
  asset.surface = std::move(rest.surface);
  job.experiment.trees.clear();
  return largest;
}

double by_a_steady_wind(BakeJob& job, Asset& asset) {
  Plant plant = plant_for(job, steady_scene(job.experiment), asset);
  Pose pose;
  for (const Stand& stand : job.scene.stands) {
    const Tree& tree = stand.tree;
    const Pose own =
        equilibrium(tree, steady_load(job.scene.experiment.wind, tree, stand.copies.front())).pose;
    pose.insert(pose.end(), own.begin(), own.end());
  }
  std::vector<Vec3> offsets;
  for (const Vec3f& place : posed(plant.mesh, plant.skeleton, pose).positions)
    offsets.push_back((place - plant.mesh.surface.positions[offsets.size()].as<float>()).as<double>());
  asset.surface = std::move(plant.mesh.surface);
  const double largest = paint(offsets, job, asset.surface);
  warn_if_still(job, largest, plant);
  return largest;
}

// cm: the furthest that a vertex strays when an engine keeps its colour as `kept` does.
double stray_with(const Surface& surface, double max_distance, double (*kept)(double)) {
  double furthest = 0;
  for (const Rgba& colour : surface.colour_sets.front())
    furthest = max(furthest, norm(Vec3{kept(colour[0]), kept(colour[1]), kept(colour[2])} - rgb_of(colour)));
  return 2 * max_distance * furthest;
}

double in_a_byte(double value) { return as_byte(static_cast<float>(value)); }

}  // namespace

void bake_morph(BakeJob& job, Asset& asset) {
  const double max_distance =
      100 * (job.bent.empty() ? by_a_steady_wind(job, asset) : between_meshes(job, asset));
  if (asset.surface.uv_sets.empty()) asset.surface.uv_sets.emplace_back(asset.surface.positions.size());
  add_shader(std::vector<Uniform>{{"max_distance", {static_cast<float>(max_distance)}}}, asset);
  const Surface& surface = asset.surface;
  asset.facts = {
      {"maxDistance", max_distance},
      {"unit", "cm"},
      {"axes", "colour = offset / (2 maxDistance) + 0.5, right-handed with y up; Unreal reads it as .rbg"},
      {"error/8_bit_cm", stray_with(surface, max_distance, in_a_byte)},
      {"error/8_bit_where_still_cm", std::numbers::sqrt3 * max_distance / 255},
      {"error/if_gamma_is_converted_cm",
       stray_with(surface, max_distance, [](double value) { return in_a_byte(to_srgb(value)); })},
      {"error/if_that_is_undone_cm",
       stray_with(surface, max_distance, [](double value) { return from_srgb(in_a_byte(to_srgb(value))); })}};
}

}  // namespace bough
