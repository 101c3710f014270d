#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "bake/check/checks.h"
#include "bake/engine/shader_files.h"
#include "bake/files/texture_file.h"
#include "bake/float_texture.h"
#include "bake/kinds/kinds.h"
#include "bake/kinds/modal_turns.h"
#include "bake/shader_inputs.h"
#include "core/error.h"
#include "sim/fit/fit.h"
#include "sim/models/modal.h"

namespace bough {
namespace {

// As bough_modal.h reads it.
std::string filters_file(const Parameters& parameters, const Vec3& base) {
  constexpr double version = 1;
  const std::vector<double>& speeds = parameters["speeds"];
  const std::vector<double>& headings = parameters["headings_deg"];
  const std::vector<double>& probes = parameters["probes"];
  const double yaw = radians(parameters.number("yaw_deg"));
  std::vector<float> numbers;
  const auto add = [&](const std::vector<double>& more) {
    numbers.insert(numbers.end(), more.begin(), more.end());
  };
  add({version, static_cast<double>(speeds.size()), static_cast<double>(headings.size()),
       static_cast<double>(probes.size()) / 3, parameters.number("calm_speed"), yaw});
  add(speeds);
  add(headings);
  for (std::size_t n = 0; n < probes.size(); n += 3) {
    const auto [x, y, z] = to_unreal(base + Yaw<double>::by(yaw)({probes[n], probes[n + 1], probes[n + 2]}));
    add({x, y, z});
  }
  const std::size_t banks = speeds.size() * headings.size();
  for (std::size_t bank = 0; bank < banks; ++bank) {
    for (const char* name : {"exponent", "top_speed", "reach", "frequency", "damping_ratio", "term_limit",
                             "load_mean", "filter_gains", "direct_gains", "mix"}) {
      const std::size_t size = parameters[name].size() / banks;
      numbers.insert(numbers.end(), &parameters[name][bank * size], &parameters[name][bank * size] + size);
    }
  }
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(float)};
}

// Half floats lose the direction of a sliver, so its vertices ride on the segment before.
int past_slivers(const Skeleton& skeleton, int segment, const Vec3& place, double shortest) {
  while (skeleton[segment].parent >= 0 &&
         skeleton[segment].length() < min(shortest, 0.1 * norm(place - skeleton[segment].start)))
    segment = skeleton[segment].parent;
  return segment;
}

// What hangs far from wood that nothing shows, as a berry does on a solid bush, goes with the skin that is
// seen before it.
std::vector<int> segments_ridden(const Plant& plant) {
  const Skeleton& skeleton = plant.skeleton;
  const TreeMesh& mesh = plant.mesh;
  const double shortest = 0.004 * bounds_of(skeleton).longest_side();
  std::vector<int> segments(mesh.bindings.size());
  std::vector<bool> has_skin(skeleton.size());
  for (int vertex = 0; vertex < std::ssize(segments); ++vertex) {
    segments[vertex] = past_slivers(skeleton, mesh.bindings[vertex].carriers.front(),
                                    mesh.surface.positions[vertex], shortest);
    const int element = mesh.element_of_vertex[vertex];
    const ElementKind kind = mesh.elements[element].kind;
    if (vertex < plant.finest_vertices && element == mesh.element_of_cylinder[segments[vertex]] &&
        (kind == ElementKind::wood || kind == ElementKind::frond))
      has_skin[segments[vertex]] = true;
  }
  const Surface finest{
      .positions = {mesh.surface.positions.begin(), mesh.surface.positions.begin() + plant.finest_vertices}};
  std::vector<Claim> claims =
      claims_of(finest, segments, [&](int n) { return to_unreal(skeleton[n].start); });
  // With a little to spare for rounding.
  for (Claim& claim : claims) claim.slack = 0.9 * claim.slack + 100 * skeleton[claim.element].length();
  std::vector<int> heirs(skeleton.size());
  std::iota(heirs.begin(), heirs.end(), 0);
  for (const int far : far_elements(claims)) {
    for (int& heir = heirs[far]; !has_skin[heir] && skeleton[heir].parent >= 0;) heir = skeleton[heir].parent;
  }
  return gathered(heirs, segments);
}

// Also gives the furthest (cm) that rounding can move a segment's end, for amounts no longer than `reach`.
FloatTexture shape_texture(const Skeleton& skeleton, const std::vector<Pose>& shapes, const ModalTurns& turns,
                           double reach, double& rounding) {
  std::vector<Rgba> texels;
  const auto add = [&](const Vec3& value) {
    const Rgba exact = texel_of(to_unreal(value).as<float>());
    return norm(rgb_of(texels.emplace_back(as_halves(exact))) - rgb_of(exact));
  };
  std::vector<bool> is_moved(skeleton.size());  // by the length of a segment before it
  for (std::size_t n = 0; n < skeleton.size(); ++n) {
    const int parent = skeleton[n].parent;
    is_moved[n] = parent >= 0 && (is_moved[parent] || turns.is_stretched[parent]);
    const int link = (is_moved[n] ? 2 * (parent + 1) : 0) + (turns.is_stretched[n] ? 1 : 0);
    add(skeleton[n].start);
    texels.back()[3] = static_cast<float>(link % (2 * lookup_side));
    add(skeleton[n].end);
    texels.back()[3] = std::floor(static_cast<float>(link) / (2 * lookup_side));
  }
  std::vector<double> squares(skeleton.size());
  double of_means = 0;
  for (int shape = 0; shape < std::ssize(shapes); ++shape) {
    const double gain = turns.gains[shape];
    for (std::size_t n = 0; n < skeleton.size(); ++n) {
      const double of_start = add(gain * shapes[shape][n].start.as<double>());
      // A mirror reverses the sense of a turn.
      texels.back()[3] = as_half(static_cast<float>(-gain * turns.rolls[shape][n]));
      const double miss = max(of_start, add(gain * shapes[shape][n].end.as<double>()));
      if (shape < modal::width) squares[n] += square(miss);
      if (shape >= modal::width) of_means = max(of_means, miss);
    }
  }
  rounding = reach * std::sqrt(std::ranges::max(squares)) + of_means;
  return in_rows("shape_texture", std::move(texels));
}

// A fit carries neither to other headings nor far above its speed, and a game's wind may be any.
FitSection fit_all_round(const Experiment& experiment) {
  constexpr double storm = 22;  // m/s
  FitSection settings = fit_settings(experiment);
  if (const double speed = norm(experiment.wind.mean());
      settings.speeds.empty() && speed > 0 && experiment.wind.file.empty()) {
    settings.speeds = speed < 0.7 * storm ? std::vector{speed, storm} : std::vector{0.4 * speed, speed};
    for (double& own : settings.speeds) own /= experiment.wind.scale;
    if (!experiment.fit.duration) settings.duration = settings.duration.value_or(0) / 2;
  }
  for (int quarter = 0; experiment.fit.headings_deg.empty() && quarter < 4; ++quarter)
    settings.headings_deg.push_back(experiment.wind.heading_deg + 90 * quarter);
  return settings;
}

// The model is of one tree, so several become the stems of one, on a foot that does not bend. That is put
// first among the plant's segments.
Tree as_one_tree(Stands stands, Plant& plant) {
  const Tree& first = stands.front().tree;
  const Vec3 base = plant.trees.front().base;
  const Cylinder& stem = plant.skeleton.front();
  Skeleton joined{
      {-1, {}, {0, 0, 0.01 * bounds_of(plant.skeleton).size().z}, 4 * stem.radius, rigid_stiffness_factor}};
  Foliage foliage = first.foliage;
  foliage.area = 0;
  for (std::size_t n = 0; n < stands.size(); ++n) {
    const Tree& tree = stands[n].tree;
    for (std::size_t own = 0; own < tree.skeleton.size(); ++own) {
      Cylinder segment = plant.skeleton[plant.trees[n].first_segment + own];
      segment.parent += 1;
      segment.start -= base;
      segment.end -= base;
      segment.stiffness_factor *= tree.wood.youngs_modulus / first.wood.youngs_modulus;
      segment.leaf_area = tree.leaf_area[own];
      joined.front().radius = max(joined.front().radius, 4 * segment.radius);
      joined.push_back(segment);
    }
    foliage.area += tree.foliage.area;
  }
  for (Cylinder& segment : plant.skeleton) segment.parent += segment.parent < 0 ? 0 : 1;
  plant.skeleton.insert(plant.skeleton.begin(), {-1, base, base + joined.front().end, joined.front().radius});
  plant.mesh.element_of_cylinder.insert(plant.mesh.element_of_cylinder.begin(), -1);
  for (Binding& binding : plant.mesh.bindings) ++binding.carriers.front();
  Wood wood = first.wood;
  wood.root_stiffness.reset();
  return make_tree(first.name, std::move(joined), wood, foliage, -first.linkage.gravity.z);
}

}  // namespace

void bake_modal(BakeJob& job, Asset& asset) {
  Plant plant = plant_for(job, make_scene(job.experiment), asset);
  const std::string source = job.experiment.source.string();
  LeafFlutter flutter = flutter_of(job, plant);
  // A fit of each tree by itself is of no use to several.
  if (plant.trees.size() > 1) job.scene.fit.reset();
  if (!job.experiment.bake.fit && !is_in_fit(job.scene.fit.get(), modal_kind))
    throw InputError(
        source +
        ": modal is learned from the physics, so without bake.fit it needs a compare.fit that holds it");
  if (std::ssize(plant.skeleton) > std::ptrdiff_t{lookup_side} * lookup_side)
    throw InputError(
        fmt::format("{}: a UV can tell only {} segments apart", source, lookup_side * lookup_side));

  const Tree tree =
      plant.trees.size() > 1 ? as_one_tree(job.scene.stands, plant) : job.scene.stands.front().tree;
  auto [parameters, facts] = fit_for(job, modal_kind, 0, tree, fit_all_round(job.scene.experiment));
  const Stations stations(tree.skeleton, {0});
  const std::vector<Pose> shapes =
      dynamic_cast<const ShapeModel&>(*modal_kind.make({tree, stations}, parameters)).shapes();
  warn_if_still(job, furthest_in(shapes.back()), plant);
  const std::vector<int> segments = segments_ridden(plant);
  const Vec3 base = plant.trees.front().base;
  ModalSkin skin{plant.skeleton, plant.mesh.surface, base, floats_in(filters_file(parameters, base))};
  // A tree with no mesh of its own keeps the fit's whole reach.
  if (job.scene.stands.front().tree.mesh) skin.segment_of_vertex = segments;
  const ModalTurns turns = modal_turns(tree, parameters, job.scene.experiment.wind.settings, skin);
  for (double& reach : parameters["reach"]) reach = min(reach, turns.reach);
  double rounding = 0;
  asset.textures = {
      {asset.name + "_shapes.exr",
       shape_texture(plant.skeleton, shapes, turns, std::ranges::max(parameters["reach"]), rounding)}};
  asset.files[asset.filters_file()] = filters_file(parameters, base);
  asset.files["bough_modal.h"] = shipped_file("bough_modal");

  asset.surface = std::move(plant.mesh.surface);
  set_baked_uvs(asset, {lookups_of(segments)}, job.warnings);
  std::vector constants{constant("segments", static_cast<double>(plant.skeleton.size()))};
  std::move(flutter).add_to(asset, constants);
  add_shader("plant_modal", constants, asset);
  asset.facts = {{"elements", std::ssize(plant.skeleton)},
                 {"probes", std::ssize(parameters["probes"]) / 3},
                 {"held_to_length", std::int64_t{std::ranges::count(turns.is_stretched, true)}},
                 {"error/rounding_cm", rounding}};
  asset.facts.insert(asset.facts.end(), facts.begin(), facts.end());
}

}  // namespace bough
