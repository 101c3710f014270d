#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "app/common/common.h"
#include "core/error.h"
#include "core/timers.h"
#include "sim/record/output.h"
#include "sim/run/export.h"
#include "sim/scene/land.h"
#include "sim/scene/planting.h"

namespace bough::app {
namespace {

Json scatters_as_json(const Experiment& experiment, const std::vector<Scattered>& all) {
  Json scatters = Json::array();
  for (std::size_t n = 0; n < all.size(); ++n) {
    Json left = Json::object();
    for (const auto& [step, count] : all[n].steps) left[std::string(step)] = count;
    scatters.push_back({{"name", experiment.scatters[n].name},
                        {"points", all[n].points.size()},
                        {"samples", all[n].samples},
                        {"left_after", left}});
  }
  return scatters;
}

void print_steps(const Experiment& experiment, const std::vector<Scattered>& all) {
  Rows rows{{"points left after"}};
  for (const StepCount& step : all.front().steps) rows.front().emplace_back(step.step);
  for (std::size_t n = 0; n < all.size(); ++n) {
    rows.push_back({experiment.scatters[n].name});
    for (const StepCount& step : all[n].steps) rows.back().push_back(std::to_string(step.left));
  }
  print_table(rows, 1);
}

Exit scatter(const Arguments& arguments) {
  const Stopwatch watch;
  Output output = checked_output(arguments);
  Scene scene{.experiment = load_experiment(arguments)};
  if (scene.experiment.scatters.empty())
    throw InputError(arguments.input + ": it has no [[scatter]]. docs/terrain.md shows one");
  scene.land = lay_terrain(scene.experiment, scene.warnings);
  const std::vector<Scattered> all = scatter_over(scene);
  const double scatter_seconds = watch.seconds();
  warn_about(scene);
  output.inputs.add(scene);
  write_whole(output,
              [&](const std::filesystem::path& file) { write_point_table(file, scene.experiment, all); });

  std::size_t points = 0;
  for (const Scattered& set : all) points += set.points.size();
  if (arguments.json) {
    print_json({{"output", arguments.output},
                {"points", points},
                {"scatters", scatters_as_json(scene.experiment, all)},
                {"seconds", {{"scatter", scatter_seconds}, {"write", watch.seconds() - scatter_seconds}}}});
  } else if (!arguments.quiet) {
    print_steps(scene.experiment, all);
    fmt::print("Wrote {} points to {}.\n", points, arguments.output);
  }
  return Exit::done;
}

}  // namespace

Command scatter_command() {
  return {"scatter",
          "Write where an experiment's scattered plants stand",
          {{"EXPERIMENT", &Arguments::input, "An experiment file with a [[scatter]]", true},
           {"-o,--output", &Arguments::output, "The CSV to write", true},
           force_option(),
           set_option(),
           threads_option(),
           json_option(),
           quiet_option()},
          scatter,
          {"bough scatter forest.toml -o points.csv"}};
}

}  // namespace bough::app
