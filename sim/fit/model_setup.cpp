#include <fmt/format.h>

#include <algorithm>

#include "core/checksum.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/fit/fit.h"
#include "sim/fit/stand_player.h"
#include "sim/models/mixture.h"
#include "sim/models/motion_model.h"
#include "sim/scene/weather.h"

namespace bough {
namespace {

using Fitting = ModelKind::Fitting;

// With no list given, a fit brings its models in, and one that cannot play without it is left out.
void follow_fit(const Fit* fit, CompareSection& compare) {
  std::vector<std::string> models;
  for (const ModelKind* kind : model_kinds()) {
    const bool listed = std::ranges::count(compare.models, kind->name) > 0 && kind->fitting != Fitting::modal;
    if (listed || (fit != nullptr && fit->trees.front().find(kind->name) != nullptr))
      models.emplace_back(kind->name);
  }
  compare.models = std::move(models);
}

void warn_of_other_settings(Scene& scene) {
  const Experiment& now = scene.experiment;
  const Experiment& then = scene.fit->made_with;
  const auto check = [&](std::string_view key, bool same) {
    if (!same)
      scene.warnings.push_back(
          fmt::format("the fit was made with another {}, so it may not suit. Fit again with this one", key));
  };
  const auto same = [&](auto ModelOptions::* option) {
    return now.compare.options.*option == then.compare.options.*option;
  };
  check("compare.xvector", same(&ModelOptions::xvector));
  check("compare.wind", same(&ModelOptions::wind));
  check("cross_product.levels", same(&ModelOptions::levels));
  check("cross_product.rotations", same(&ModelOptions::rotations));
  check("cross_product.axis", same(&ModelOptions::axis));
  check("cross_product.inertia", same(&ModelOptions::inertia));
  check("quasi_static.moment", same(&ModelOptions::moment));
  check("dynamic_wind.bones", same(&ModelOptions::spring_bones));
  check("wind.air_density", std::abs(now.wind.air_density / then.wind.air_density - 1) < 0.02);
  check("wind.profile", now.wind.settings.profile == then.wind.settings.profile);
  check("fluid.coupling",
        (now.fluid.coupling == Coupling::two_way) == (then.fluid.coupling == Coupling::two_way));
}

void warn_of_other_weather(Scene& scene, const Stand& stand, const TreeFit& fit) {
  const WindSection& wind = scene.experiment.wind;
  const WeatherGrid& grid = scene.fit->grid;
  const double heading = wind.heading_deg - (stand.yaw_deg - fit.yaw_deg);
  std::vector speeds{wind.settings.speed * wind.scale};
  if (wind.script != Script::steady && scene.fit->made_with.wind.script == Script::steady)
    speeds.push_back(scripted_speed(wind));
  for (const double speed : speeds) {
    if (speed == 0 || grid.covers(Yaw<double>::by(radians(heading))({speed, 0, 0}).as<float>())) continue;
    scene.warnings.push_back(
        fmt::format("tree {} meets {:.3g} m/s at a heading of {:g}°, but was fitted at {:.3g} m/s and {:g}°. "
                    "A fit does not carry far: add this wind to fit.speeds and fit.headings_deg",
                    in_quotes(stand.tree.name), speed, heading, fmt::join(grid.speeds, ", "),
                    fmt::join(grid.headings_deg, ", ")));
  }
}

void warn_of_another_versions_tree(Scene& scene, const Tree& tree, double yaw_deg, const TreeFit& fit) {
  const std::optional<std::string> difference = difference_between(traits_of(tree, yaw_deg), fit.traits);
  if (!difference) return;
  scene.warnings.push_back(
      fmt::format("the fit is from Bough {}, and tree {} now has {}. It may not suit: fit again",
                  scene.fit->other_version, in_quotes(tree.name), *difference));
}

void warn_of_overridden_values(Scene& scene, const ModelKind& kind) {
  const Parameters& held = scene.fit->made_with.given_for(kind.name);
  for (const Parameter& given : scene.experiment.given_for(kind.name).all()) {
    if (given.values.empty() || (held.has(given.name) && held[given.name] == given.values)) continue;
    scene.warnings.push_back(
        fmt::format("{0}.{1} is given, and takes the place of the fit's. For the fit's, use --set {0}.{1}=[]",
                    kind.name, given.name));
  }
}

void warn_of_unused_values(Scene& scene, const ModelKind& kind) {
  const Parameters used = default_parameters(kind.specs(scene.experiment.compare.options));
  for (const Parameter& given : scene.experiment.given_for(kind.name).all()) {
    const std::size_t count = used.has(given.name) ? used[given.name].size() : 0;
    if (given.values.size() <= count) continue;
    scene.warnings.push_back(
        fmt::format("with these options, {}.{} {}", kind.name, given.name,
                    count == 0 ? "does nothing" : fmt::format("takes only {} values", count)));
  }
}

void check_model(Scene& scene, const ModelKind& kind, const TreeFit* fit) {
  const CompareSection& compare = scene.experiment.compare;
  warn_of_unused_values(scene, kind);
  if (!kind.can_be_fitted()) return;
  if (fit != nullptr && fit->find(kind.name) != nullptr) return warn_of_overridden_values(scene, kind);
  if (kind.fitting == Fitting::modal) {
    throw InputError(fmt::format(
        "{}: {} is learned from the physics, and {}. Run `bough fit INPUT -o FIT` with it among "
        "compare.models, then set compare.fit=FIT",
        scene.experiment.source.string(), kind.name, fit == nullptr ? "needs a fit" : "is not in this fit"));
  }
  if (fit != nullptr && compare.models_are_given)
    scene.warnings.push_back(fmt::format("{} is not in the fit, so it plays unfitted", kind.name));
}

void warn_of_uncovered_copies(Scene& scene, const Stand& stand, const TreeFit& fit) {
  const Vec3 wind = scene.experiment.wind.mean();
  const auto is_covered = [&](const Placement& copy) {
    return scene.fit->grid.covers(
        Yaw<double>::by(radians(fit.yaw_deg - stand.yaw_deg))(wind * copy.axes).as<float>());
  };
  if (wind == Vec3{} || std::ranges::all_of(stand.copies, is_covered)) return;
  std::string warning = fmt::format(
      "copies of tree {} meet the wind from sides, or at a speed, that the fit does not cover. Fit with "
      "fit.headings_deg = [0, 90, 180, 270]",
      in_quotes(stand.entry));
  if (std::ranges::count(scene.warnings, warning) == 0) scene.warnings.push_back(std::move(warning));
}

// Now, rather than at the end of a long run.
void check_fit(Scene& scene, const Stand& stand) {
  const Stations stations(stand.tree.skeleton, {0});
  const ModelChoices choices(scene.experiment, scene.fit.get(), stand, stations);
  const TreeFit& fit = *choices.tree_fit();
  for (const ModelKind* kind : models_named(scene.experiment.compare.models)) {
    if (fit.find(kind->name) != nullptr)
      make_model(*kind, choices.context(), choices.set_up(*kind, {}).parameters);
  }
  (stand.is_scattered ? warn_of_uncovered_copies : warn_of_other_weather)(scene, stand, fit);
  if (stand.tree.name == stand.entry) warn_of_another_versions_tree(scene, stand.tree, stand.yaw_deg, fit);
}

}  // namespace

void settle_models(Scene& scene) {
  CompareSection& compare = scene.experiment.compare;
  if (!scene.fit && !compare.fit.empty()) {
    scene.fit = std::make_shared<const Fit>(read_fit(compare.fit));
    scene.inputs.push_back({compare.fit, sha256_of(compare.fit)});
  }
  if (!compare.models_are_given) follow_fit(scene.fit.get(), compare);
  if (scene.fit) warn_of_other_settings(scene);
  for (const Stand& stand : scene.stands) {
    if (scene.fit) check_fit(scene, stand);
  }
  // Every tree of a fit has the same models.
  for (const std::string& name : compare.models) {
    if (const ModelKind* kind = find_model(name))
      check_model(scene, *kind, scene.fit ? &scene.fit->trees.front() : nullptr);
  }
}

Scene make_scene(Experiment experiment) {
  Scene scene = with_weather(make_planted(std::move(experiment)));
  settle_models(scene);
  return scene;
}

}  // namespace bough
