#include "app/sweep/summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "app/common/results.h"
#include "core/text.h"
#include "sim/dynamics/failures.h"
#include "sim/models/motion_model.h"

namespace bough::app {
namespace {

using Names = std::vector<std::string>;

Names joined(std::initializer_list<Names> lists) {
  Names all;
  for (const Names& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

Names score_names() {
  return {"error",   "dynamic_error",     "error_metres",   "bend_error",     "amplitude_ratio",
          "lag",     "spectral_distance", "peak_frequency", "axis_angle_deg", "dynamic_axis_angle_deg",
          "stretch", "peak_stretch"};
}

Names tree_fact_names() {
  return {"segments",       "first_frequency",  "mean_drag", "peak_base_moment", "peak_stress_ratio",
          "breaking_speed", "rms_displacement", "rms_sway",  "top_wind_speed",   "top_wind_deviation"};
}

Names score_error_names() { return {"error_error", "dynamic_error_error", "amplitude_ratio_error"}; }

class Tables {
 public:
  explicit Tables(const Names& axes)
      : summary_(
            joined({{"case"},
                    axes,
                    {"tree", "model", "fitted"},
                    score_names(),
                    tree_fact_names(),
                    {"status", "cause", "sway_frequency"},
                    score_error_names(),
                    {"mean_drag_error", "peak_base_moment_error", "breaking_speed_error", "uprooting_speed",
                     "uprooting_speed_error", "stems_broken", "branches_broken", "trees_uprooted"}})),
        levels_(
            joined({{"case"}, axes, {"tree", "model", "level", "tips"}, score_names(), score_error_names()})),
        costs_(joined(
            {{"case"},
             axes,
             {"tree", "model", "state_bytes", "update_seconds", "pose_seconds", "backend", "cells",
              "simulated_seconds", "wall_seconds", "fluid_seconds", "tree_seconds", "peak_memory_bytes"}})) {}

  void add(Json row, const Json& result) {
    row["status"] = result.at("status");
    if (result.contains("cause")) row["cause"] = result["cause"];
    const std::size_t trees = result.contains("trees") ? result["trees"].size() : 0;
    if (trees == 0) summary_.add({&row});
    if (trees == 0 && result.contains("run")) costs_.add({&row, &result["run"]});
    for (std::size_t tree = 0; tree < trees; ++tree) add_tree(row, result, tree);
  }

  void write(const std::filesystem::path& folder) const {
    replace_text(folder / levels_name, levels_.text());
    replace_text(folder / costs_name, costs_.text());
    replace_text(folder / summary_name, summary_.text());
  }

 private:
  void add_tree(Json row, const Json& result, std::size_t index) {
    const Json& scored = result.at("compare").at("trees").at(index);
    const Json& loads = result.at("inspect").at("trees").at(index);
    row.update({{"tree", scored.at("name")},
                {"first_frequency", result["trees"][index].at("first_frequency")},
                {"sway_frequency", result["trees"][index].value("sway_frequency", Json())},
                {"rms_displacement", scored.at("rms_displacement")},
                {"rms_sway", scored.at("rms_sway")},
                {"top_wind_speed", scored.at("top_wind").at("speed")},
                {"top_wind_deviation", scored.at("top_wind").at("deviation")}});
    std::vector<Failure> failures;
    for (const Json& own : result.at("inspect").value("failures", Json::array())) {
      const auto* kind = std::ranges::find(Failure::kind_names, own.at("kind").get<std::string>());
      if (own.at("tree") == scored.at("name") && kind != Failure::kind_names.end())
        failures.push_back(
            {.copy = own.at("copy"), .kind = static_cast<Failure::Kind>(kind - Failure::kind_names.begin())});
    }
    const auto [stems, branches, roots] = count_by_kind(failures);
    row.update({{"stems_broken", stems}, {"branches_broken", branches}, {"trees_uprooted", roots}});
    const Json& seconds = result.at("run").at("seconds");
    row.update({{"fluid_seconds", seconds.at("fluid")}, {"tree_seconds", seconds.at("trees")}});
    const auto add_model = [&](const std::string& name, const Json& model) {
      row["model"] = name;
      summary_.add({&row, &model, &loads});
      costs_.add({&row, &model, &result.at("run")});
      for (const Json& level : model.value("levels", Json::array())) {
        if (level.at("tips") > 0) levels_.add({&row, &level});
      }
    };
    if (scored.at("models").empty()) add_model(std::string(reference_model), Json::object());
    for (const auto& model : scored["models"].items()) {
      add_model(model.key(), model.value());
      if (model.value().contains("own_noise"))
        add_model(model.key() + "/own_noise", model.value()["own_noise"]);
    }
  }

  Csv summary_, levels_, costs_;
};

}  // namespace

std::string without_figures(std::string_view warning) {
  std::string words;
  bool is_in_name = false;
  for (const char letter : warning) {
    is_in_name = is_in_name != (letter == '"');
    if (is_in_name || std::string_view("0123456789.+-").find(letter) == std::string_view::npos)
      words += letter;
  }
  return words;
}

SweepSummary summarise(const SweepFolder& folder) {
  Tables tables(folder.keys());
  SweepSummary summary;
  Checksums checksums;
  std::map<std::string, SweepSummary::Warning> warnings;
  for (const Json& one_case : folder.cases()) {
    const Json result = folder.job_of(one_case).task.result(checksums);
    Json row = one_case.at("values");
    row["case"] = one_case.at("name");
    tables.add(std::move(row), result);
    for (const Json& warning : result.value("warnings", Json::array())) {
      const std::string text = warning;
      const bool is_drawn = one_case["values"].contains(draw_axis);
      ++warnings.try_emplace(is_drawn ? without_figures(text) : text, SweepSummary::Warning{text})
            .first->second.cases;
    }
    if (const Json last_try = result.value("again", result); last_try["status"] == "done") {
      ++summary.done;
    } else {
      summary.faults.push_back({one_case["name"], last_try["status"], last_try["cause"]});
    }
  }
  for (const auto& [words, warning] : warnings) summary.warnings.push_back(warning);
  tables.write(folder.path());
  return summary;
}

}  // namespace bough::app
