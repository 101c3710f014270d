#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "app/common.h"
#include "core/error.h"
#include "sim/motion/motion_model.h"
#include "sim/record/recording.h"

namespace bough::app {
namespace {

std::string percent(const Json& ratio) {
  return ratio.is_null() ? "-" : fmt::format("{:.1f} %", 100 * ratio.get<double>());
}

std::string length(const Json& metres) {
  const double value = metres.get<double>();
  return value < 1 ? fmt::format("{:.3g} mm", 1000 * value) : fmt::format("{:.3g} m", value);
}

Json score_tree(const Recording& recording, const std::string& tree) {
  const Score own = recording.score(tree, std::string(reference_model));
  const WindStatistics wind = recording.top_wind(tree);
  Json models = Json::object();
  for (const std::string& model : recording.models(tree)) {
    const Score score = recording.score(tree, model);
    models[model] = {{"error", or_null(score.error)},
                     {"dynamic_error", or_null(score.dynamic_error)},
                     {"error_metres", score.error_metres},
                     {"amplitude_ratio", or_null(score.amplitude_ratio)},
                     {"fitted", recording.fitted(tree, model)}};
  }
  return {{"name", tree},
          {"tips", recording.tips(tree)},
          {"rms_displacement", own.displacement},
          {"rms_sway", own.sway},
          {"top_wind", {{"speed", wind.speed}, {"deviation", wind.deviation}}},
          {"models", models}};
}

void print_tree(const Json& tree) {
  fmt::print(
      "{}: {} tips moved {} rms, of which {} was sway. The top felt {:.2f} m/s, give or take {:.2f}.\n\n",
      tree["name"].get<std::string>(), tree["tips"].get<int>(), length(tree["rms_displacement"]),
      length(tree["rms_sway"]), tree["top_wind"]["speed"].get<double>(),
      tree["top_wind"]["deviation"].get<double>());
  if (tree["models"].empty()) return fmt::print("  No cheap model was recorded.\n\n");
  std::vector<std::vector<std::string>> rows{
      {"model", "error", "dynamic_error", "rms error", "amplitude", "fitted"}};
  for (const auto& model : tree["models"].items()) {
    const Json& score = model.value();
    rows.push_back({model.key(), percent(score["error"]), percent(score["dynamic_error"]),
                    length(score["error_metres"]), percent(score["amplitude_ratio"]),
                    score["fitted"].get<bool>() ? "yes" : "no"});
  }
  print_table(rows, 1);
  fmt::print("\n");
}

Exit compare(const Arguments& arguments) {
  const Recording recording(arguments.input);
  if (recording.frames() == 0)
    throw InputError(arguments.input + ": it has no frames to score. " + recording.why_incomplete());
  if (!recording.complete())
    warn(fmt::format("{} has only {:.2f} s. {}", arguments.input, recording.duration(),
                     recording.why_incomplete()));
  Json trees = Json::array();
  for (const std::string& tree : recording.trees()) trees.push_back(score_tree(recording, tree));
  if (arguments.json) {
    print_json({{"frames", recording.frames()},
                {"duration", recording.duration()},
                {"complete", recording.complete()},
                {"trees", trees}});
    return Exit::done;
  }
  for (const Json& tree : trees) print_tree(tree);
  fmt::print(
      "{}\n",
      trees.empty()
          ? "The recording has no trees."
          : fmt::format("Against rigid_body over {:g} s. error = rms |model - physics| / rms |physics|;\n"
                        "dynamic_error and amplitude are taken without each tip's mean.",
                        recording.duration()));
  return Exit::done;
}

}  // namespace

Command compare_command() {
  return {"compare",
          "Score each recorded model against the physical motion",
          {{"RUN", &Arguments::input, "A recording", true}, threads_option(), json_option(), quiet_option()},
          compare};
}

}  // namespace bough::app
