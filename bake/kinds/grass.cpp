#include <algorithm>

#include "bake/blades.h"
#include "bake/engine/shader_files.h"
#include "bake/float_texture.h"
#include "bake/kinds/elements.h"
#include "bake/kinds/kinds.h"
#include "sim/scene/steady_load.h"

namespace bough {
namespace {

// How far the tip turns about the base, as plant_grass.glsl has it.
struct Bend {
  double angle = usual_blade_bend;         // at the experiment's speed
  double exponent = usual_blade_exponent;  // of the speed
  double most = 1;                         // rad, toward which it levels off
  bool is_fitted = false;
};

// rad: that of the chord of the arc which comes nearest to the tree's steady bend.
double tip_angle(const Tree& tree, WindSection wind, double share_of_speed) {
  wind.scale *= share_of_speed;
  const Pose pose = equilibrium(tree, steady_load(wind, tree, {})).pose;
  double shared = 0;
  double own = 1e-30;
  for (std::size_t n = 0; n < pose.size(); ++n) {
    const double shape = square(max(tree.skeleton[n].end.z, 0.0));
    shared += tree.skeleton[n].length() * shape * norm(pose[n].end);
    own += tree.skeleton[n].length() * square(shape);
  }
  return shared / own * bounds_of(tree.skeleton).high.z;
}

// rad. The shader shears a blade, which stretches the edges that slant.
double widest_bend(const Surface& surface, std::span<const Rgba> colours, double ground) {
  constexpr double most_strain = 0.3;
  const auto lean = [&](int vertex) { return colours[vertex][0] * (surface.positions[vertex].z - ground); };
  double strain = 0;
  double area = 1e-30;
  for (const Index3& triangle : surface.triangles) {
    const double own = norm(area_vector(surface.positions, triangle));
    for (int corner = 0; corner < 3; ++corner) {
      const int next = triangle[(corner + 1) % 3];
      const Vec3 edge = surface.positions[next] - surface.positions[triangle[corner]];
      strain += own * std::pow((lean(next) - lean(triangle[corner])) * std::hypot(edge.x, edge.y) /
                                   max(dot(edge, edge), 1e-30),
                               4);
      area += own;
    }
  }
  return most_strain / max(1.5 * std::pow(strain / area, 0.25), most_strain);
}

// rad, up to which no leaf is seen to come away from a stalk that has too few rings to curve with it.
double widest_bend_that_holds(const TreeMesh& mesh, double ground) {
  const double unseen = 0.02 * bounds_of(mesh.surface.positions).longest_side();
  const std::vector<double> sags =
      sags_at_children(mesh, [](const MeshElement& /*parent*/, const Vec3& place) { return place.z; });
  double widest = Bounds::far;
  for (std::size_t n = 0; n < sags.size(); ++n) {
    const MeshElement& stalk = mesh.elements[n];
    if (sags[n] > 0)
      widest = min(widest, unseen * (std::abs(stalk.pivot.z - ground) + stalk.extent) / sags[n]);
  }
  return widest;
}

Bend bend_for(BakeJob& job, double most) {
  if (!job.experiment.bake.fit) return {.most = most};
  const Tree& tree = job.scene.stands[tallest_tree(job.scene.stands)].tree;
  const WindSection& wind = job.scene.experiment.wind;
  const double angle = tip_angle(tree, wind, 1);
  if (!(angle > 0)) return {.most = most};
  // A plant that is at its limit in a breeze has nothing left for gusts.
  const double share = min(angle / most, std::tanh(0.07 * norm(wind.mean())));
  return {most * std::atanh(min(share, 0.95)), clamp(std::log2(angle / tip_angle(tree, wind, 0.5)), 0.5, 2.5),
          most, true};
}

// m, the z from which the stems hang, if they all hang from something still.
std::optional<double> hanging_from(const Plant& plant) {
  if (!plant.mesh.surface.still) return std::nullopt;
  const Bounds all = bounds_of(plant.mesh.surface.positions);
  Bounds holds;
  for (const MeshElement& element : plant.mesh.elements) {
    if (element.parent >= 0) continue;
    if (element.direction.z > -0.5 || element.pivot.z < all.centre().z) return std::nullopt;
    holds.include(element.pivot);
  }
  return holds.centre().z;
}

// One for each stem, with all that it carries.
std::vector<GrassBlade> blades_of(const Plant& plant) {
  const TreeMesh& mesh = plant.mesh;
  std::vector<int> blade_of_element;
  int count = 0;
  std::vector<bool> is_of_stem;  // of the piece that stands
  for (const MeshElement& element : mesh.elements) {
    blade_of_element.push_back(element.parent < 0 ? count++ : blade_of_element[element.parent]);
    const bool is_welded = element.parent_from == ParentFrom::weld || element.kind_from == KindFrom::rig;
    is_of_stem.push_back(element.parent < 0 || (is_welded && is_of_stem[element.parent]));
  }
  std::vector<GrassBlade> blades(count);
  std::vector<std::vector<Vec3>> stems(count);
  for (int vertex = 0; vertex < mesh.surface.vertices(); ++vertex) {
    const int element = mesh.element_of_vertex[vertex];
    GrassBlade& blade = blades[blade_of_element[element]];
    blade.vertices.push_back(vertex);
    if (vertex >= plant.finest_vertices) continue;
    blade.bounds.include(mesh.surface.positions[vertex]);
    if (is_of_stem[element]) stems[blade_of_element[element]].push_back(mesh.surface.positions[vertex]);
  }
  for (std::size_t n = 0; n < mesh.elements.size(); ++n) {
    if (mesh.elements[n].parent >= 0) continue;
    std::vector<Vec3>& points = stems[blade_of_element[n]];
    if (points.empty()) points = {mesh.elements[n].pivot};
    blades[blade_of_element[n]].take_base_from(std::move(points));
  }
  std::erase_if(blades, [](const GrassBlade& blade) { return blade.vertices.empty(); });
  return blades;
}

std::vector<Uniform> grass_constants(const WindSection& wind, const Bend& bend, double ground) {
  constexpr float gust_tile = 2500;  // cm, which makes gusts about 3 m long
  // Near the ground, gusts travel at about half the speed above.
  const Vec3f drift = (0.5 * to_unreal(wind.mean())).as<float>();
  return {constant("bend", bend.angle),
          constant("reference_speed", max(norm(wind.mean()), 0.1)),
          constant("exponent", bend.exponent),
          constant("most_bend", bend.most),
          constant("ramp_power", 1),
          constant("ground", 100 * ground),
          constant("turbulence_intensity", wind.settings.turbulence_intensity),
          constant("gust_tile", gust_tile),
          {"gust_velocity", {drift.x, drift.y}}};
}

}  // namespace

void bake_grass(BakeJob& job, Asset& asset) {
  // Each stem is a blade either way, and one plant is far quicker to make than thousands.
  for (TreeSection& tree : job.experiment.trees) {
    if (!tree.index) tree.reading.rules.plants = Plants::one;
  }
  Plant plant = plant_for(job, steady_scene(job.experiment), asset);
  LeafFlutter flutter = flutter_of(job, plant);
  const std::vector<GrassBlade> blades = blades_of(plant);
  const std::optional<double> top = hanging_from(plant);
  const double ground = top.value_or(plant.trees.front().base.z);
  const double holding = widest_bend_that_holds(plant.mesh, ground);
  asset.surface = std::move(plant.mesh.surface);

  std::vector<Uv> pivots(asset.surface.positions.size());
  std::vector<Rgba> colours(pivots.size());
  for (const GrassBlade& blade : blades) {
    const Vec3f pivot = to_unreal(blade.pivot).as<float>();
    for (const int vertex : blade.vertices) {
      // A lower level may reach a little past the finest.
      const float ramp = clamp(blade.ramp_at(asset.surface.positions[vertex], top.has_value()), 0.0F, 1.0F);
      pivots[vertex] = {pivot.x, pivot.y};
      colours[vertex] = {ramp, 0.5F, ramp, 1};
    }
  }
  set_baked_uvs(asset, {pivots, pivots}, job.warnings);
  set_baked_colours(asset.surface, std::move(colours), job.warnings);
  asset.textures = {baked_noise(asset)};

  const Bend bend =
      bend_for(job, min(holding, widest_bend(asset.surface, asset.surface.colour_sets.front(), ground)));
  std::vector<Uniform> constants = grass_constants(job.scene.experiment.wind, bend, ground);
  std::move(flutter).add_to(asset, constants);
  add_shader("plant_grass", constants, asset);
  asset.facts = {{"elements", std::ssize(blades)},
                 {"fitted", bend.is_fitted},
                 {"bend_deg", bend.angle / radians(1)},
                 {"exponent", bend.exponent}};
}

}  // namespace bough
