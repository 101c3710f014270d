#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "bake/engine/shader_files.h"
#include "bake/float_texture.h"
#include "bake/kinds/elements.h"
#include "bake/kinds/kinds.h"
#include "bake/kinds/stock_shader.h"
#include "core/cpu.h"
#include "core/error.h"
#include "sim/fit/fit.h"
#include "sim/models/branch_shape.h"
#include "sim/models/pivot_painter.h"

namespace bough {
namespace {

Branch branch_of(const MeshElement& element, const Vec3& base = {}) {
  const Vec3 pivot = element.pivot - base;
  return {element.parent, element.level, pivot, pivot + max(element.extent, 1e-6) * element.direction};
}

void fit_elements_to_the_format(BakeJob& job, TreeMesh& mesh, Asset& asset) {
  const BakeSection& settings = job.experiment.bake;
  std::int64_t folded = fold_levels(mesh, static_cast<int>(settings.wood_levels));
  for (const Stand& stand : job.scene.stands) {
    const Tree& tree = stand.tree;
    if (!tree.mesh)
      folded += std::ssize(find_branches(tree.skeleton, every_level).branches) -
                std::ssize(tree.branching.branches);
  }
  const int merged = reduce_elements(mesh, static_cast<int>(settings.most_elements));
  if (std::ssize(mesh.elements) > settings.most_elements) {
    throw InputError(fmt::format("{}: each of its {} plants needs an element. Raise bake.most_elements",
                                 job.experiment.source.string(), mesh.elements.size()));
  }
  if (merged > 0) {
    job.warnings.push_back(
        fmt::format("it has {} elements and the limit is {}, so the {} smallest move with their parents",
                    std::ssize(mesh.elements) + merged, settings.most_elements, merged));
  }
  asset.facts.insert(asset.facts.end(), {{"elements", std::ssize(mesh.elements)},
                                         {"folded_into_four_levels", folded},
                                         {"merged_for_the_limit", merged}});
}

// For compare.xvector, which says nothing of leaves.
void take_long_axes(const ModelOptions& options, Plant& plant) {
  const Tree wood{.skeleton = plant.skeleton};
  const Stations stations(wood.skeleton, {0});
  Branching branching{.branch_of_segment = plant.mesh.element_of_cylinder};
  for (const MeshElement& element : plant.mesh.elements) branching.branches.push_back(branch_of(element));
  const std::vector<Vec3> spans = branch_spans({wood, stations, options}, branching);
  for (const int index : branching.branch_of_segment) {
    if (!(norm(spans[index]) > 0)) continue;
    plant.mesh.elements[index].direction = normalized(spans[index]);
    plant.mesh.elements[index].extent = norm(spans[index]);
  }
}

// With the baked elements for its branches, so that the fit is of what the engine will play.
Tree as_baked(Tree tree, const Plant::Member& member, const TreeMesh& mesh,
              std::span<const MeshElement> elements) {
  auto& [branches, branch_of_segment] = tree.branching = {};
  std::map<int, int> branch_of_element;
  const std::function<int(int, int)> find_or_add = [&](int element, int segment) {
    if (element < 0 || branch_of_element.contains(element))
      return element < 0 ? -1 : branch_of_element[element];
    Branch branch = branch_of(elements[element], member.base);
    branch.parent = find_or_add(branch.parent, segment);
    branch.first = branch.last = segment;
    branches.push_back(branch);
    return branch_of_element[element] = static_cast<int>(branches.size()) - 1;
  };
  for (int segment = 0; segment < std::ssize(tree.skeleton); ++segment) {
    Branch& branch = branches[branch_of_segment.emplace_back(
        find_or_add(mesh.element_of_cylinder[member.first_segment + segment], segment))];
    if (tree.skeleton[segment].parent == branch.last) branch.last = segment;
  }
  return tree;
}

Parameters material_for(BakeJob& job, const Plant& plant, std::span<const MeshElement> elements,
                        Asset& asset) {
  const Experiment& experiment = job.scene.experiment;
  const bool is_fitted = experiment.bake.fit || is_in_fit(job.scene.fit.get(), own_noise_kind);
  asset.facts.push_back({"fitted", is_fitted});
  if (!is_fitted) {
    Parameters defaults = default_parameters(own_noise_kind.specs({}));
    override_with(experiment.given_for(own_noise_kind.name), defaults);
    return defaults;
  }
  // One material serves every plant of the asset.
  const std::size_t index = tallest_tree(job.scene.stands);
  const Tree& tree = job.scene.stands[index].tree;
  const XVector convention = std::exchange(job.experiment.compare.options.xvector, XVector::pivot_to_tip);
  ModelFit fit = fit_for(job, own_noise_kind, index, as_baked(tree, plant.trees[index], plant.mesh, elements),
                         fit_settings(experiment));
  job.experiment.compare.options.xvector = convention;
  asset.facts.insert(asset.facts.end(), fit.facts.begin(), fit.facts.end());
  return std::move(fit.parameters);
}

// m: the model is played on some of the vertices with each set of elements, and these are the rms and the
// largest of the distances between the two.
std::pair<double, double> motion_apart(const TreeMesh& mesh, std::span<const MeshElement> rounded,
                                       const Parameters& material, const Vec3& wind) {
  // On a huge plant, the larger sample would take a quarter of the bake's time.
  const int sample_size = mesh.surface.vertices() > 250'000 ? 8000 : 40'000;
  constexpr int moments = 96;  // enough to meet the strongest gusts
  constexpr int shares = 4;
  std::array<Tree, 2> trees;
  // Only the elements that bear them.
  std::vector<int> branch_of_element(rounded.size(), -1);
  const std::function<int(int)> find_or_add = [&](int element) {
    if (element < 0 || branch_of_element[element] >= 0) return element < 0 ? -1 : branch_of_element[element];
    const int parent = find_or_add(rounded[element].parent);
    trees[0].branching.branches.emplace_back(branch_of(mesh.elements[element])).parent = parent;
    trees[1].branching.branches.emplace_back(branch_of(rounded[element])).parent = parent;
    return branch_of_element[element] = static_cast<int>(trees[0].branching.branches.size()) - 1;
  };
  const int step = 1 + mesh.surface.vertices() / sample_size;
  std::vector<int> all;
  for (int n = 0; n < mesh.surface.vertices(); n += step) {
    all.push_back(static_cast<int>(all.size()));
    const int branch = find_or_add(mesh.element_of_vertex[n]);
    for (Tree& tree : trees) {
      tree.skeleton.push_back({.end = mesh.surface.positions[n]});
      tree.branching.branch_of_segment.push_back(branch);
    }
  }
  const Stations stations(trees[0].skeleton, {0});
  std::array<std::pair<double, double>, shares> tallies{};
  in_parallel(shares, [&](std::size_t share) {
    const std::array models{own_noise_kind.make({trees[0], stations}, material),
                            own_noise_kind.make({trees[1], stations}, material)};
    std::array offsets{std::vector<Vec3f>(all.size()), std::vector<Vec3f>(all.size())};
    auto& [squares, largest] = tallies[share];
    for (auto moment = static_cast<int>(share); moment < moments; moment += shares) {
      for (const int n : {0, 1}) {
        models[n]->advance({.time = 3.7 * moment, .weather = wind.as<float>()});
        models[n]->ends(all, offsets[n]);
      }
      for (const int n : all) {
        squares += square(norm(offsets[0][n] - offsets[1][n]));
        largest = max<double>(largest, norm(offsets[0][n] - offsets[1][n]));
      }
    }
  });
  double squares = 0;
  double largest = 0;
  for (const auto& [own_squares, own_largest] : tallies) {
    squares += own_squares;
    largest = max(largest, own_largest);
  }
  return {std::sqrt(squares / moments / static_cast<double>(all.size())), largest};
}

void state_rounding(BakeJob& job, const TreeMesh& mesh, std::span<const MeshElement> rounded,
                    const Parameters& material, Asset& asset) {
  Vec3 worst;  // of the pivots, the axes and the extents
  for (std::size_t n = 0; n < rounded.size(); ++n) {
    const MeshElement& exact = mesh.elements[n];
    worst = {max(worst.x, norm(rounded[n].pivot - exact.pivot)),
             max(worst.y, norm(rounded[n].direction - exact.direction)),
             max(worst.z, std::abs(rounded[n].extent - exact.extent))};
  }
  if (std::ranges::max(mesh.elements, {}, &MeshElement::extent).extent > longest_extent / 100)
    job.warnings.emplace_back(
        "an element is longer than the 20.48 m that the format holds, so its bend stops growing sooner");
  const auto [rms, largest] = motion_apart(mesh, rounded, material, job.scene.experiment.wind.mean());
  asset.facts.insert(asset.facts.end(), {{"error/pivot_cm", 100 * worst.x},
                                         {"error/axis_deg", worst.y / radians(1)},
                                         {"error/extent_cm", 100 * worst.z},
                                         {"error/motion_rms_cm", 100 * rms},
                                         {"error/motion_largest_cm", 100 * largest}});
}

// By the levels that are baked.
StrengthResponse response_by_level(const BakeJob& job, const Plant& plant) {
  const std::size_t index = tallest_tree(job.scene.stands);
  const Tree& tree = job.scene.stands[index].tree;
  std::vector<int> levels;
  levels.reserve(tree.skeleton.size());
  for (const int element : std::span(plant.mesh.element_of_cylinder)
                               .subspan(plant.trees[index].first_segment, tree.skeleton.size()))
    levels.push_back(plant.mesh.elements[element].level);
  return {job.scene.experiment.wind, tree, levels};
}

// Unreal's own shader has one strength. These are its values for others, as plant_pivot_painter.glsl finds
// them.
void state_strengths(const Parameters& material, const StrengthResponse& response, double baked_speed,
                     Asset& asset) {
  const std::vector<double> speeds{2, 4, 8, 12, 18, 25};
  std::vector<std::vector<UnrealValue>> columns;
  for (const double speed : speeds) {
    Parameters own = material;
    for (const char* name : {"max_rotation", "wind_angle_offset"})
      own[name].resize(branch_levels, own[name].back());
    for (int level = 0; level < branch_levels; ++level) {
      const double sway = response.sway(speed, level);
      double& offset = own["wind_angle_offset"][level];
      own["max_rotation"][level] *= sway;
      offset = (offset + WindNoise::mean_gust) * response.bend(speed, level) / sway - WindNoise::mean_gust;
    }
    for (const char* name : {"wind_speed", "wind_horizontal_speed"})
      own[name].front() *= clamp(speed / baked_speed, 1.0, 2.5);
    columns.push_back(unreal_values(own));
  }
  asset.facts.push_back({"strengths/speeds", speeds});
  for (std::size_t row = 0; row < columns.front().size(); ++row) {
    std::vector<double> values;
    values.reserve(columns.size());
    for (const std::vector<UnrealValue>& column : columns) values.push_back(column[row].value);
    if (std::ranges::min(values) < std::ranges::max(values))
      asset.facts.push_back({"strengths/" + columns.front()[row].name, values});
  }
}

std::vector<Uniform> shader_constants(BakeJob& job, const Plant& plant, const Parameters& material,
                                      Asset& asset) {
  const StrengthResponse response = response_by_level(job, plant);
  warn_if_still(job, response.furthest(), plant);
  const Vec3 wind = job.scene.experiment.wind.mean();
  const double speed = max(norm(wind), 0.5);
  state_strengths(material, response, speed, asset);
  std::vector<Uniform> constants = material_members(material);
  std::ranges::copy(response.level_tables(), std::back_inserter(constants));
  const Vec3f heading = painter_wind(wind.as<float>());
  // Unreal's way of adding the levels stretches nothing that can be seen, up to about this bend.
  const double gentle = 0.1 * bounds_of(plant.skeleton).longest_side();
  const std::vector<float> tilts = tilting_shares(plant.mesh, material);
  const std::vector<float> turns = most_turns(plant.mesh, material, tilts);
  constants.insert(constants.end(),
                   {{"most_turns", turns},
                    {"riding", riding_shares(plant.mesh, material, turns)},
                    {"tilting", tilts},
                    {"baked_heading", {heading.x, heading.y}},
                    constant("baked_speed", speed),
                    constant("carrying", clamp(response.furthest() / gentle - 1, 0.0, 1.0))});
  return constants;
}

}  // namespace

void bake_pivot_painter(BakeJob& job, Asset& asset) {
  Plant plant = plant_for(job, make_scene(job.experiment), asset);
  TreeMesh& mesh = plant.mesh;
  LeafFlutter flutter = flutter_of(job, plant);
  fit_elements_to_the_format(job, mesh, asset);
  if (job.experiment.compare.options.xvector == XVector::bounding_box)
    take_long_axes(job.experiment.compare.options, plant);
  draw_pivots_to_their_vertices(mesh, plant.finest_vertices);
  asset.facts.push_back({"given_other_parents", std::int64_t{mend_parents(mesh, plant.finest_vertices)}});
  const std::vector<int> counts = mesh.elements_per_level();
  asset.facts.push_back({"elements_per_level", std::vector<double>(counts.begin(), counts.end())});
  const Parameters material =
      material_for(job, plant, PivotTextures(mesh.elements).rounded(mesh.elements), asset);
  if (job.scene.stands.front().tree.mesh)
    asset.facts.push_back({"eased_against_stretch", std::int64_t{ease_stretched_elements(mesh, material)}});
  const PivotTextures textures(mesh.elements);
  state_rounding(job, mesh, textures.rounded(mesh.elements), material, asset);
  for (const auto& [name, value, is_switch] : unreal_values(material))
    asset.facts.push_back({"material/" + name, is_switch ? Fact::Value(value != 0) : value});
  std::vector<Uniform> constants = shader_constants(job, plant, material, asset);

  asset.stock = stock_shader_for(mesh);
  asset.surface = std::move(mesh.surface);
  set_baked_uvs(asset, {asset.stock.lookups}, job.warnings);
  asset.textures = {{asset.name + "_rgb_PivotPos_a_ParentIndexInt_UV_2.exr", textures.pivots},
                    {asset.name + "_rgb_XVector_a_XExtentDividedby2048reaches2048_UV_2.tga", textures.axes},
                    baked_noise(asset)};
  std::move(flutter).add_to(asset, constants);
  add_shader("plant_pivot_painter", constants, asset);
}

}  // namespace bough
