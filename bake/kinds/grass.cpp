#include <fmt/core.h>

#include <algorithm>

#include "bake/blades.h"
#include "bake/channels.h"
#include "bake/engine/shader_files.h"
#include "bake/kinds/kinds.h"
#include "core/error.h"
#include "sim/scene/steady_load.h"

namespace bough {
namespace {

// How far the tip turns about the base, as plant_grass.glsl has it.
struct Bend {
  double angle = usual_blade_bend;         // at the experiment's speed
  double exponent = usual_blade_exponent;  // of the speed
  bool is_fitted = false;
};

// rad, before grass.glsl levels it off.
double tip_angle(const Tree& tree, WindSection wind, double share_of_speed) {
  constexpr double flattest = 1.4;
  wind.scale *= share_of_speed;
  const auto top =
      std::ranges::max_element(tree.skeleton, {}, [](const Cylinder& segment) { return segment.end.z; });
  const double moved =
      norm(equilibrium(tree, steady_load(wind, tree, {})).pose[top - tree.skeleton.begin()].end);
  return flattest * std::atanh(min(2 * std::asin(min(moved / norm(top->end) / 2, 1.0)) / flattest, 0.99));
}

Bend bend_for(BakeJob& job) {
  if (!job.experiment.bake.fit) return {};
  std::string why;
  try {
    job.scene = steady_scene(job.experiment);
    const Tree& tree = job.scene.stands[tallest_tree(job.scene.stands)].tree;
    const double angle = tip_angle(tree, job.scene.experiment.wind, 1);
    if (angle > radians(1))
      return {angle, clamp(std::log2(angle / tip_angle(tree, job.scene.experiment.wind, 0.5)), 0.5, 2.5),
              true};
    why = fmt::format(
        "wood as thick as these blades would bend by only {:.2g}°. For the physics' own, set "
        "tree.measured_frequency",
        angle / radians(1));
  } catch (const std::runtime_error& error) {
    why = fmt::format("the blades could not be simulated. {}", error.what());
  }
  job.warnings.push_back("the shader has a usual bend of 20°, since " + why);
  return {};
}

void place(MeshModel& model, const TreeSection& section) {
  const double scale =
      section.height ? *section.height / max(bounds_of(model.surface.positions).size().z, 1e-9) : 1;
  const auto yaw = Yaw<double>::by(radians(section.yaw_deg));
  for (Vec3& position : model.surface.positions) position = scale * yaw(position);
  for (Vec3f& normal : model.surface.normals) normal = yaw(normal.as<double>()).as<float>();
}

void warn_of_blades_off_the_ground(BakeJob& job, std::span<const GrassBlade> blades) {
  const auto count = std::ranges::count_if(blades, [](const GrassBlade& blade) {
    return std::abs(blade.bounds.low.z) > 0.25 * blade.bounds.size().z;
  });
  if (count == 0) return;
  job.warnings.push_back(fmt::format(
      "{} of the {} blades do not start near z = 0, where the shader has their pivots. Stand the clump "
      "on its origin and join each blade's parts, or bake it as pivot-painter",
      count, blades.size()));
}

void add_grass_shader(const BakeJob& job, const Bend& bend, Asset& asset) {
  constexpr float gust_tile = 2500;  // cm, which makes gusts about 3 m long
  const Experiment& experiment = job.scene.stands.empty() ? job.experiment : job.scene.experiment;
  // Near the ground, gusts travel at about half the speed above.
  const Vec3f drift = (0.5 * to_unreal(experiment.wind.mean())).as<float>();
  const auto one = [](double value) { return std::vector{static_cast<float>(value)}; };
  add_shader(
      std::vector<Uniform>{{"bend", one(bend.angle)},
                           {"reference_speed", one(max(norm(experiment.wind.mean()), 0.1))},
                           {"exponent", one(bend.exponent)},
                           {"ramp_power", {1}},
                           {"turbulence_intensity", one(experiment.wind.settings.turbulence_intensity)},
                           {"gust_tile", {gust_tile}},
                           {"gust_velocity", {drift.x, drift.y}}},
      asset);
}

}  // namespace

void bake_grass(BakeJob& job, Asset& asset) {
  const TreeSection section = job.experiment.trees.front();
  if (job.experiment.trees.size() > 1 || section.file.empty() || section.index) {
    throw InputError(
        job.experiment.source.string() +
        ": grass is baked from one whole mesh of blades. Give that file, or one [[tree]] that names it");
  }
  MeshModel model = read_mesh(section.file, section.reading);
  place(model, section);
  const std::vector<GrassBlade> blades = find_blades(model);
  if (blades.empty()) throw InputError(section.file.string() + ": none of its faces has any area");
  warn_of_blades_off_the_ground(job, blades);

  std::vector<Uv> pivots(model.surface.positions.size());
  std::vector<Rgba> colours(pivots.size());
  for (const GrassBlade& blade : blades) {
    const Vec3f pivot = to_unreal(blade.pivot).as<float>();
    for (const int vertex : blade.vertices) {
      const float ramp = blade.ramp_at(model.surface.positions[vertex]);
      pivots[vertex] = {pivot.x, pivot.y};
      colours[vertex] = {ramp, 0.5F, ramp, 1};
    }
  }
  asset.surface = std::move(model.surface);
  set_baked_uvs(asset, {pivots, pivots}, job.warnings);
  set_baked_colours(asset.surface, std::move(colours), job.warnings);
  asset.textures = {baked_noise(asset)};

  const Bend bend = bend_for(job);
  asset.origin = section.position;
  if (!job.scene.stands.empty() && job.scene.stands.front().tree.mesh) {
    const auto [base, scale, yaw] = job.scene.stands.front().tree.mesh->placement;
    asset.origin = job.scene.stands.front().base() - scale * Yaw<double>::by(yaw)(base);
  }
  add_grass_shader(job, bend, asset);
  asset.facts = {{"elements", std::ssize(blades)},
                 {"fitted", bend.is_fitted},
                 {"bend_deg", bend.angle / radians(1)},
                 {"exponent", bend.exponent}};
}

}  // namespace bough
