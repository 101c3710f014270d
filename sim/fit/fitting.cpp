#include "sim/fit/fitting.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "core/cpu.h"
#include "core/error.h"
#include "core/random.h"
#include "sim/fit/inner_ends.h"
#include "sim/fit/modal_fit.h"
#include "sim/fit/stand_player.h"
#include "sim/fit/training.h"
#include "sim/models/motion_model.h"
#include "sim/step/observer.h"
#include "sim/step/simulation.h"

namespace bough {
namespace {

using Fitting = ModelKind::Fitting;

constexpr std::size_t most_anchors = 64;

[[noreturn]] void refuse(const Experiment& experiment, std::string_view cause) {
  throw InputError(fmt::format("{}: {}", experiment.source.string(), cause));
}

std::vector<double> sorted(std::vector<double> values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

void choose_models(Experiment& experiment) {
  CompareSection& compare = experiment.compare;
  if (!compare.models_are_given) {
    const std::vector<std::string_view> all = model_names();
    compare.models.assign(all.begin(), all.end());
  }
  std::erase_if(compare.models, [](const std::string& name) {
    return find_model(name) == nullptr || !find_model(name)->can_be_fitted();
  });
  if (compare.models.empty())
    refuse(experiment, "compare.models names no model that can be fitted. Leave it out to fit them all");
  compare.fit.clear();
}

WeatherGrid grid_of(const Experiment& experiment) {
  const FitSection& fit = experiment.fit;
  std::vector<double> headings =
      fit.headings_deg.empty() ? std::vector{experiment.wind.heading_deg} : fit.headings_deg;
  for (double& heading : headings) heading -= 360 * std::floor(heading / 360);
  WeatherGrid grid{fit.speeds.empty() ? std::vector{experiment.wind.settings.speed} : sorted(fit.speeds),
                   sorted(headings)};
  if (grid.anchors() > most_anchors) {
    refuse(experiment, fmt::format("fit.speeds and fit.headings_deg make {} winds, but the limit is {}",
                                   grid.anchors(), most_anchors));
  }
  if (grid.speeds.front() * experiment.wind.scale == 0 && experiment.wind.script == Script::steady)
    refuse(experiment, "there is no wind to fit in. Raise wind.speed");
  return grid;
}

// A seed has only so many long gusts, so several short episodes teach more than one long one. A record or a
// script has its own length.
void divide_time(FitPlan& plan, Experiment& episode) {
  constexpr double longest_episode = 90;  // s
  const Experiment& experiment = plan.scene.experiment;
  const bool gusty = experiment.wind.settings.turbulence_intensity > 0;
  const bool changes = plan.scene.air.wind.history() != nullptr;
  const double whole = experiment.fit.duration.value_or(gusty ? min(15 * experiment.run.duration, 900.0)
                                                              : experiment.run.duration);
  const double each = changes ? experiment.run.duration : min(longest_episode, whole / 2);
  plan.episodes = gusty ? static_cast<std::size_t>(std::ceil(whole / each - 1e-9)) : 1;
  episode.run.duration = gusty && changes ? each : whole / static_cast<double>(plan.episodes);
  episode.run.duration_is_given = true;
  if (changes) {
    plan.scene.warnings.emplace_back(
        "a run of this experiment meets the very record or script that was fitted. For a fair score use "
        "another, as by moving wind.file_start");
  } else if (!gusty) {
    plan.scene.warnings.emplace_back(
        "the wind has no gusts, so only the bend can be fitted. Raise wind.turbulence_intensity");
  }
}

void require_room(const Scene& scene, std::size_t episodes, Backend backend) {
  constexpr std::int64_t fewest_frames = 16;
  require_memory(scene, backend);
  if (scene.timing.frames < fewest_frames) {
    refuse(scene.experiment,
           fmt::format("a fit needs {} frames in a row, and would have {}. Raise fit.duration or record.rate",
                       fewest_frames, scene.timing.frames));
  }
  if (const std::size_t bytes = training_bytes(scene.stands, scene.timing, scene.experiment.record, episodes);
      bytes > cpu::available_memory()) {
    refuse(scene.experiment,
           fmt::format("the fit needs {:.1f} GB, but {:.1f} GB is free. Lower fit.duration, record.rate or "
                       "record.wind_points",
                       static_cast<double>(bytes) / 1e9, static_cast<double>(cpu::available_memory()) / 1e9));
  }
}

// Far from any that a person would type, and different for every episode.
std::vector<std::uint64_t> seeds_of(const FitPlan& plan, std::size_t anchor) {
  std::vector<std::uint64_t> seeds(plan.episodes);
  for (std::size_t n = 0; n < plan.episodes; ++n)
    seeds[n] = derived_seed(derived_seed(plan.scene.experiment.run.seed, anchor), n);
  return seeds;
}

// Fits all the models of one tree.
class TreeFitter {
 public:
  TreeFitter(const Experiment& experiment, const Stand& stand, const Stations& stations)
      : experiment_(experiment),
        context_(
            std::make_unique<ModelContext>(ModelChoices(experiment, nullptr, stand, stations).context())),
        kinds_(models_named(experiment_.compare.models)),
        fit_{stand.tree.name, stand.yaw_deg, traits_of(stand.tree, stand.yaw_deg)} {
    for (const ModelKind* kind : kinds_) {
      fit_.models.push_back({std::string(kind->name)});
      if (kind->fitting != Fitting::modal) continue;
      modal_.emplace(*context_, static_cast<int>(experiment_.fit.shapes),
                     static_cast<int>(experiment_.fit.probes));
    }
  }

  void learn(const TrainingData& training, const std::function<void()>& after_model) {
    if (modal_) modal_->learn(training);
    for (std::size_t n = 0; n < kinds_.size(); ++n) {
      const ModelKind& kind = *kinds_[n];
      if (kind.fitting == Fitting::modal) continue;
      const Candidate candidate{kind, *context_, experiment_.given_for(kind.name)};
      const auto [parameters, scores] = kind.fitting == Fitting::frames
                                            ? fit_to_frames(candidate, training, experiment_.fit.mean_weight)
                                            : fit_to_statistics(candidate, training);
      append_row(parameters, fit_.models[n].fitted.parameters);
      append_row(scores, fit_.models[n].fitted.scores);
      after_model();
    }
  }

  TreeFit finish(const WeatherGrid& grid, const std::function<void()>& after_model) {
    for (std::size_t n = 0; n < kinds_.size(); ++n) {
      if (modal_ && kinds_[n]->fitting == Fitting::modal)
        fit_.models[n].fitted = modal_->finish(grid, after_model);
    }
    return std::move(fit_);
  }

 private:
  const Experiment& experiment_;
  std::unique_ptr<ModelContext> context_;  // which stays put when this is moved
  std::vector<const ModelKind*> kinds_;
  TreeFit fit_;
  std::optional<ModalFitter> modal_;
};

Scene scene_of(const FitPlan& plan, const Experiment& episode) {
  return with_weather({.experiment = episode, .stands = plan.scene.stands, .origins = plan.scene.origins});
}

}  // namespace

FitPlan plan_fit(Experiment experiment, Backend backend) {
  return plan_fit(make_trees_alone(std::move(experiment)), backend);
}

FitPlan plan_fit(Scene trees, Backend backend) {
  choose_models(trees.experiment);
  trees.experiment.pull = {};
  if (trees.stands.empty()) refuse(trees.experiment, "there is no [[tree]] to fit");
  FitPlan plan{with_weather(trees)};
  plan.grid = grid_of(plan.scene.experiment);

  Experiment episode = trees.experiment;
  divide_time(plan, episode);
  episode.wind.speed_is_given = episode.wind.speed_is_given || !episode.fit.speeds.empty();
  for (double& speed : plan.grid.speeds) {
    for (const double heading : plan.grid.headings_deg) {
      episode.wind.settings.speed = speed;
      episode.wind.heading_deg = heading;
      plan.anchors.push_back(episode);
      require_room(scene_of(plan, episode), plan.episodes, backend);
    }
    speed *= episode.wind.scale;
  }
  return plan;
}

Fit fit_models(const FitPlan& plan, Backend backend, const std::function<void(double)>& progress) {
  const Scene& scene = plan.scene;
  Observation observation = observation_for(scene.stands, scene.experiment.record);
  std::vector<int> bearing_levels(scene.stands.size());
  for (std::size_t n = 0; plan.watches_inner_ends && n < scene.stands.size(); ++n)
    bearing_levels[n] = add_inner_ends(scene.stands[n].tree, observation.stands[n].tips);
  std::vector<TreeFitter> fitters;
  fitters.reserve(scene.stands.size());
  for (std::size_t n = 0; n < scene.stands.size(); ++n)
    fitters.emplace_back(scene.experiment, scene.stands[n], observation.stands[n].stations);

  const double simulating = scene.air.flow ? 0.8 : 0.2;  // roughly, of the whole time
  const auto anchors = static_cast<double>(plan.anchors.size());
  const auto models =
      static_cast<double>(fitters.size() * models_named(scene.experiment.compare.models).size());
  double done = 0;
  std::mutex reporting;
  const auto report = [&](double more) {
    const std::scoped_lock lock(reporting);
    done += more / anchors;
    if (progress) progress(min(done, 1.0));
  };
  const std::function<void()> after_model = [&] { report((1 - simulating) / models); };

  for (std::size_t anchor = 0; anchor < plan.anchors.size(); ++anchor) {
    const Scene episode = scene_of(plan, plan.anchors[anchor]);
    const auto frames =
        static_cast<double>(plan.episodes * training_frames(episode.timing, episode.experiment.record.rate));
    std::vector<TrainingData> trainings = simulate_training_data(
        episode, backend, seeds_of(plan, anchor), observation, [&] { report(simulating / frames); });
    for (std::size_t n = 0; n < trainings.size(); ++n) {
      fitters[n].learn(
          weighted_by_level(std::move(trainings[n]), scene.stands[n].tree.branching, bearing_levels[n]),
          after_model);
    }
  }
  Fit fit{plan.grid, scene.experiment};
  for (TreeFitter& fitter : fitters) fit.trees.push_back(fitter.finish(plan.grid, after_model));
  return fit;
}

}  // namespace bough
