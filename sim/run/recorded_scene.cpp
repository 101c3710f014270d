#include "sim/run/recorded_scene.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "sim/config/read_experiment.h"
#include "sim/fit/fit_file.h"
#include "sim/fit/model_setup.h"
#include "sim/models/model_kinds.h"
#include "sim/record/land_record.h"
#include "sim/record/layout.h"
#include "sim/record/parameter_record.h"
#include "sim/record/tree_description.h"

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
  if (recording.file().has("fit"))
    return std::make_shared<const Fit>(read_fit_from(recording.file(), "fit/", scene.experiment));
  const WindSection& wind = scene.experiment.wind;
  Fit fit{{{wind.settings.speed * wind.scale}, {wind.heading_deg}}, scene.experiment};
  for (const Stand& stand : scene.stands) {
    const StandGroup group = StandGroup::of(stand);
    TreeFit tree{group.name, stand.yaw_deg, traits_of(stand.tree, stand.yaw_deg)};
    for (const ModelKind* kind : models_named(recording.models(group))) {
      if (!recording.fitted(group, std::string(kind->name))) continue;
      tree.models.push_back({std::string(kind->name),
                             {read_parameters(recording.file(), group.model(kind->name) + "/parameters")}});
    }
    if (!tree.models.empty()) fit.trees.push_back(std::move(tree));
  }
  return fit.trees.empty() ? nullptr : std::make_shared<const Fit>(std::move(fit));
}

}  // namespace

Scene recorded_scene(const Recording& recording) {
  Scene scene{.experiment = parse_experiment(recording.attribute("config"), recording.path())};
  const Experiment& experiment = scene.experiment;
  const hdf5::File& file = recording.file();
  scene.land = read_land(file, experiment);
  scene.air.to_tunnel = experiment.wind.to_tunnel();
  for (const TreeSection& section : experiment.trees) {
    Placement& copy =
        scene.stands.emplace_back(read_stand(file, {section.name}, section, experiment.run.gravity))
            .copies.front();
    copy.ground = min(scene.land.ground_at(copy.base), copy.base.z);
  }
  for (const TreeSection& section : experiment.stock) {
    const auto read = [&](const StandGroup& group) {
      if (!file.has(group.path())) return false;
      scene.stands.push_back(read_stand(file, group, section, experiment.run.gravity));
      return true;
    };
    read({section.name, true});
    for (int number = 1;; ++number) {
      const std::string name = name_of_class(section.name, number);
      if (std::ranges::count(experiment.stock, name, &TreeSection::name) > 0 || !read({name, true})) break;
    }
  }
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
  if (scene.stands.empty()) compare = {.models = {}, .models_are_given = true};
  settle_models(scene);
  return scene;
}

Scene rescoring_scene(const Recording& recording, std::span<const std::string> settings) {
  Scene scene = replay_scene(recording, settings);
  for (const Stand& stand : scene.stands) {
    if (stand.is_scattered ? recording.complete() || !recording.attribute("stopped_by").empty()
                           : recording.file().has(StandGroup::of(stand).path() + "/mean_pose"))
      continue;
    throw InputError(fmt::format("{}: it has no mean pose for the models to start from. {}",
                                 recording.path().string(), recording.why_incomplete()));
  }
  return scene;
}

}  // namespace bough
