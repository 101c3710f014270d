#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "app/common/command.h"
#include "app/common/results.h"
#include "core/error.h"
#include "sim/fit/fit.h"
#include "sim/fit/fitting.h"
#include "sim/record/output.h"

namespace bough::app {
namespace {

Exit fit(const Arguments& arguments) {
  const Stopwatch watch;
  Output output = checked_output(arguments);
  Experiment experiment = load_experiment(arguments);
  // It is not read, and may be the very file that is fitted again.
  experiment.compare.fit.clear();
  output.inputs.add(experiment);
  const Backend backend = choose_backend(arguments);
  const FitPlan plan = plan_fit(experiment, backend);
  output.inputs.add(plan.scene);
  require_writable(output);
  warn_about(plan.scene);
  const std::size_t winds = plan.grid.anchors();
  note(arguments, fmt::format("{} segments in {}; {:g} s of motion to fit{}", plan.scene.segments(),
                              describe_air(plan.scene.air), plan.seconds_in_each_wind(),
                              winds > 1 ? fmt::format(" in each of {} winds", winds) : ""));

  const Fit result = [&] {
    ProgressBar bar(!arguments.quiet);
    try {
      return fit_models(plan, backend, [&](double done) { bar.show(done); });
    } catch (const Divergence& divergence) {
      throw RunError(fmt::format("the physics diverged, so nothing was fitted: {}", divergence.what()));
    }
  }();
  write_fit(output, plan.scene.experiment, plan.scene.inputs, result);
  if (arguments.json) {
    Json json{{"output", arguments.output},
              {"fitted_seconds", plan.seconds_in_each_wind()},
              {"wall_seconds", watch.seconds()}};
    json.update(fit_as_json(result));
    print_json(json);
    return Exit::done;
  }
  print_fit(result);
  note(arguments, fmt::format("Wrote {0} in {1:.0f} s. Use it with --set compare.fit={0}", arguments.output,
                              watch.seconds()));
  return Exit::done;
}

}  // namespace

Command fit_command() {
  return {"fit",
          "Fit the cheap models to the physical motion",
          {{"INPUT", &Arguments::input, "An experiment file, or a tree file to fit with all defaults", true},
           {"-o,--output", &Arguments::output, "The fit to write, for compare.fit", true},
           force_option(),
           set_option(),
           backend_option(),
           threads_option(),
           json_option(),
           quiet_option()},
          fit,
          {"bough fit scan.csv -o scan.fit --set wind.speed=10"}};
}

}  // namespace bough::app
