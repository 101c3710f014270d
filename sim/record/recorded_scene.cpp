#include "sim/record/recorded_scene.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "sim/config/read_experiment.h"
#include "sim/fit/fit.h"
#include "sim/motion/model_kinds.h"
#include "sim/record/land_record.h"
#include "sim/record/layout.h"
#include "sim/record/parameter_record.h"
#include "sim/record/tree_description.h"
#include "sim/scene/lineup.h"

namespace bough {
namespace {

void require_only_models_set(const Recording& recording, std::span<const std::string> settings) {
  for (const std::string& setting : settings) {
    const std::string_view section = key_set_by(setting).substr(0, key_set_by(setting).find('.'));
    if (section == "compare" || section == "view" || find_model(section) != nullptr) continue;
    throw InputError(
        fmt::format("{}: {} needs a new {}. Only the keys of [compare], [view] and the models can change now",
                    recording.path().string(), key_set_by(setting), section == "fit" ? "fit" : "run"));
  }
}

// Null if no model was fitted.
std::shared_ptr<const Fit> recorded_fit(const Recording& recording, const Scene& scene) {
  const WindSection& wind = scene.experiment.wind;
  Fit fit{{{wind.settings.speed * wind.scale}, {wind.heading_deg}}, scene.experiment};
  for (std::size_t n = 0; n < scene.trees.size(); ++n) {
    const std::string& name = scene.trees[n].name;
    TreeFit tree{name, scene.experiment.trees[n].yaw_deg,
                 traits_of(scene.trees[n], scene.experiment.trees[n].yaw_deg)};
    for (const ModelKind* kind : models_named(recording.models(name))) {
      if (!recording.fitted(name, std::string(kind->name))) continue;
      tree.models.push_back(
          {std::string(kind->name),
           {read_parameters(recording.file(), model_path(name, kind->name) + "/parameters")}});
    }
    if (!tree.models.empty()) fit.trees.push_back(std::move(tree));
  }
  return fit.trees.empty() ? nullptr : std::make_shared<const Fit>(std::move(fit));
}

}  // namespace

Scene recorded_scene(const Recording& recording) {
  Scene scene{.experiment = parse_experiment(recording.attribute("config"), recording.path())};
  for (const TreeSection& section : scene.experiment.trees)
    scene.trees.push_back(
        read_tree(recording.file(), tree_path(section.name), section, scene.experiment.run.gravity));
  read_land(recording.file(), scene);
  return scene;
}

Scene replay_scene(const Recording& recording, std::span<const std::string> settings) {
  const Experiment changed = parse_experiment(recording.attribute("config"), recording.path(), settings);
  require_only_models_set(recording, settings);
  const auto sets = [&](std::string_view key) { return std::ranges::count(settings, key, key_set_by) > 0; };
  Scene scene = recorded_scene(recording);
  if (!sets("compare.fit")) scene.fit = recorded_fit(recording, scene);
  scene.experiment = changed;
  CompareSection& compare = scene.experiment.compare;
  if (!sets("compare.fit")) compare.fit = scene.fit ? recording.path() : "";
  compare.models_are_given = sets("compare.models");
  // No model of a stand is played again, so none needs a fit.
  const std::shared_ptr<const Forest> forest = std::exchange(scene.forest, nullptr);
  if (scene.trees.empty()) compare = {.models = {}, .models_are_given = true};
  settle_models(scene);
  scene.forest = forest;
  return scene;
}

Scene rescoring_scene(const Recording& recording, std::span<const std::string> settings) {
  Scene scene = replay_scene(recording, settings);
  for (const Tree& tree : scene.trees) {
    if (recording.file().has(tree_path(tree.name) + "/mean_pose")) continue;
    throw InputError(fmt::format("{}: it has no mean pose for the models to start from. {}",
                                 recording.path().string(), recording.why_incomplete()));
  }
  return scene;
}

}  // namespace bough
