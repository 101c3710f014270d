#include "bake/kinds/kinds.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "bake/kinds/stock_shader.h"
#include "bake/shader_inputs.h"
#include "core/error.h"
#include "sim/fit/fit.h"
#include "sim/fit/fitting.h"
#include "sim/fit/stand_player.h"

namespace bough {
namespace {

Scene fitted_alone(BakeJob& job, const ModelKind& kind, std::size_t index, const Tree& tree,
                   const FitSection& settings) {
  Scene alone{.experiment = job.experiment,
              .stands = {job.scene.stands[index]},
              .origins = {job.scene.origins[index]}};
  alone.stands.front().tree = tree;
  alone.experiment.trees = {job.scene.experiment.trees[index]};
  alone.experiment.compare.models = {std::string(kind.name)};
  alone.experiment.compare.models_are_given = true;
  alone.experiment.fit = settings;
  FitPlan plan = plan_fit(std::move(alone), job.backend);
  const double seconds = plan.seconds_in_each_wind() * static_cast<double>(plan.grid.anchors());
  const auto progress = job.begin(fmt::format("Fitting {} to {:g} s of motion", kind.name, seconds));
  plan.watches_inner_ends = kind.fitting == ModelKind::Fitting::statistics;
  plan.scene.fit = std::make_shared<const Fit>(fit_models(plan, job.backend, progress));
  return std::move(plan.scene);
}

ModelFit model_fit(const Scene& scene, const ModelKind& kind, std::size_t index) {
  const Stations stations(scene.stands[index].tree.skeleton, {0});
  const ModelChoices choices(scene.experiment, scene.fit.get(), scene.stands[index], stations);
  ModelFit fit{choices.set_up(kind, {.weather = scene.experiment.wind.mean().as<float>()}).parameters,
               {{"fit/speeds", scene.fit->grid.speeds}, {"fit/headings_deg", scene.fit->grid.headings_deg}}};
  for (const Parameter& score : choices.tree_fit()->find(kind.name)->fitted.scores.all())
    fit.facts.push_back({"fit/" + score.name, score.values});
  return fit;
}

}  // namespace

std::size_t tallest_tree(Stands stands) {
  return std::ranges::max_element(
             stands, {}, [](const Stand& stand) { return bounds_of(stand.tree.skeleton).size().z; }) -
         stands.begin();
}

Scene steady_scene(Experiment experiment) {
  Scene trees = make_trees_alone(std::move(experiment));
  std::vector<std::string> warnings = trees.warnings;
  Scene scene = with_weather(std::move(trees));
  scene.warnings = std::move(warnings);
  return scene;
}

Plant plant_for(BakeJob& job, Scene scene, Asset& asset) {
  job.scene = std::move(scene);
  Plant plant = plant_of(job.scene.experiment, job.scene.stands, job.warnings);
  asset.origin = plant.origin;
  asset.foliage = std::move(plant.foliage);
  asset.stock = stock_shader_for(plant);
  return plant;
}

FitSection fit_settings(const Experiment& experiment) {
  constexpr double in_each_wind = 360;  // s
  FitSection settings = experiment.fit;
  settings.duration = settings.duration.value_or(min(in_each_wind, 15 * experiment.run.duration));
  return settings;
}

bool is_in_fit(const Fit* fit, const ModelKind& kind) {
  return fit != nullptr && fit->trees.front().find(kind.name) != nullptr;
}

ModelFit fit_for(BakeJob& job, const ModelKind& kind, std::size_t index, const Tree& tree,
                 const FitSection& settings) {
  return is_in_fit(job.scene.fit.get(), kind)
             ? model_fit(job.scene, kind, index)
             : model_fit(fitted_alone(job, kind, index, tree, settings), kind, 0);
}

Loop loop_for(BakeJob& job, int usual_bones, Asset& asset) {
  Experiment experiment = job.experiment;
  const double duration = experiment.bake.duration;
  experiment.run.duration = duration + Clip::overlap_of(duration);
  experiment.run.duration_is_given = true;
  Plant plant = plant_for(job, make_scene(std::move(experiment)), asset);
  // Each stem and frond needs a bone or two, or it would stand frozen.
  constexpr std::ptrdiff_t bone_limit = 8192;
  const auto limbs = std::ranges::count_if(plant.mesh.elements, [](const MeshElement& element) {
    return element.parent < 0 || element.kind == ElementKind::frond;
  });
  const auto most_bones = static_cast<int>(
      job.experiment.bake.bones.value_or(clamp<std::ptrdiff_t>(2 * limbs + 1, usual_bones, bone_limit)));
  // Several plants hang from one more bone, in a skeleton.
  const int plants = static_cast<int>(plant.trees.size());
  const int spare = plants > 1 && asset.kind == "skeleton" ? 1 : 0;
  if (plants + spare > most_bones) {
    throw InputError(
        fmt::format("{}: its {} plants need {} bones at least. Raise bake.bones, or pick one with tree.index",
                    job.experiment.source.string(), plants, plants + spare));
  }
  Clip clip(job.scene, duration, job.backend,
            job.begin(fmt::format("Simulating a loop of {:g} s", duration)));
  Rig rig = rig_for(plant, clip, most_bones - spare);
  warn_if_still(job, rig.rms_displacement, plant);
  asset.facts.insert(asset.facts.end(), {{"bones", std::ssize(rig.armature.joints) + spare},
                                         {"frames", static_cast<std::int64_t>(clip.frames())},
                                         {"rate", clip.rate()},
                                         {"faded_frames", static_cast<std::int64_t>(clip.faded_frames())},
                                         {"rms_displacement_cm", 100 * rig.rms_displacement},
                                         {"error/rigid_rms_cm", 100 * rig.rms_error},
                                         {"error/rigid_largest_cm", 100 * rig.largest_error}});
  return {std::move(plant), std::move(clip), std::move(rig)};
}

LeafFlutter flutter_of(const BakeJob& job, const Plant& plant) {
  return {plant, job.scene.stands, job.scene.experiment.wind};
}

StrengthResponse response_of(const BakeJob& job) {
  return {job.scene.experiment.wind, job.scene.stands[tallest_tree(job.scene.stands)].tree};
}

std::vector<Uniform> gale_constants(const BakeJob& job, const StrengthResponse& response, Asset& asset) {
  const double speed = gale_speed_for(job.scene.experiment.wind);
  asset.facts.push_back({"gale_speed", speed});
  return {response.bend_table(), constant("gale_strength", response.bend(speed))};
}

void warn_if_still(BakeJob& job, double displacement, const Plant& plant) {
  if (displacement >= 5e-4 * bounds_of(plant.skeleton).size().z) return;
  job.warnings.push_back(
      fmt::format("it moves by only {:.2g} mm in this wind, which nobody will see. Raise wind.speed, "
                  "tree.sway or tree.least_sway",
                  1000 * displacement));
}

BakedTexture baked_noise(const Asset& asset) { return {asset.name + "_noise.tga", noise_texture()}; }

}  // namespace bough
