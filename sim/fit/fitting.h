#pragma once

#include <functional>

#include "core/backend.h"
#include "sim/fit/fit.h"
#include "sim/scene/scene.h"

namespace bough {

// A fit that is checked and ready to start.
struct FitPlan {
  Scene scene;  // as the experiment has it, with compare.models those to fit
  WeatherGrid grid;
  std::vector<Experiment> anchors;  // of one episode in each wind
  std::size_t episodes = 1;
  bool watches_inner_ends = false;  // beside the tips

  double seconds_in_each_wind() const { return static_cast<double>(episodes) * anchors.front().run.duration; }
};

// Throws an InputError for anything that would keep the fit from running.
FitPlan plan_fit(Experiment experiment, Backend backend);
// The same, for a scene of trees alone.
FitPlan plan_fit(Scene trees, Backend backend);

// `progress` is told the fraction done, by one thread at a time.
Fit fit_models(const FitPlan& plan, Backend backend, const std::function<void(double)>& progress = {});

}  // namespace bough
