#include "sim/run/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "app/common/common.h"
#include "app/common/results.h"
#include "core/error.h"

namespace bough::app {
namespace {

std::string length(double metres) {
  return metres < 0.9995 ? fmt::format("{:.3g} mm", 1000 * metres) : fmt::format("{:.3g} m", metres);
}

std::string duration(double seconds) {
  if (seconds < 1e-5) return fmt::format("{:.1f} µs", 1e6 * seconds);
  return seconds < 1e-3 ? fmt::format("{:.0f} µs", 1e6 * seconds) : fmt::format("{:.1f} ms", 1e3 * seconds);
}

std::string size(std::size_t bytes) {
  return bytes < 10'000 ? fmt::format("{} B", bytes) : fmt::format("{} kB", (bytes + 500) / 1000);
}

std::string percent_with_error(std::optional<double> score, std::optional<double> error) {
  return score && error ? fmt::format("{:.1f} ± {:.1f} %", 100 * *score, 100 * *error) : percent(score);
}

void print_motion(const TreeReport& tree) {
  Rows rows{{"model", "fitted", "error", "dynamic_error", "rms error", "bend", "amplitude", "lag", "spectrum",
             "peak"}};
  for (const ModelReport& model : tree.models) {
    const Score& score = model.whole.tips;
    const auto framed = [&](const std::string& text) { return is_companion(model) ? "" : text; };
    rows.push_back({row_name(model.name), model.fitted ? "yes" : "no",
                    framed(percent_with_error(score.error, score.error_error)),
                    framed(percent_with_error(score.dynamic_error, score.dynamic_error_error)),
                    framed(length(score.error_metres)), percent(score.bend_error),
                    percent_with_error(score.amplitude_ratio, score.amplitude_ratio_error),
                    framed(shown(score.lag, "{:+.2f} s")), percent(score.spectral_distance),
                    shown(score.peak_frequency, "{:.2f} Hz")});
  }
  print_table(rows, 2);
}

// One cell for all the levels.
template <class Value>
std::string by_level(const ModelReport& model, const Value& value) {
  std::string text;
  for (const Scores& level : model.levels) text += fmt::format("{:>4}", shown(value(level), "{:.0f}"));
  return text;
}

void print_branches(const TreeReport& tree) {
  const auto error = [](const Scores& level) {
    return level.tips.dynamic_error ? std::optional(100 * *level.tips.dynamic_error) : std::nullopt;
  };
  const std::string levels = "   0   1   2   3";
  Rows rows{{"", "dynamic_error %", "axis error °", "without mean °"},
            {"by level", levels, levels, levels, "stretch", "state", "update", "pose"}};
  for (const ModelReport& model : tree.models) {
    if (is_companion(model)) continue;
    rows.push_back(
        {model.name, by_level(model, error),
         by_level(model, [](const Scores& level) { return level.branches.axis_angle_deg; }),
         by_level(model, [](const Scores& level) { return level.branches.dynamic_axis_angle_deg; }),
         percent(model.whole.branches.stretch)});
    if (const std::optional<ModelCost>& cost = model.cost)
      rows.back().insert(rows.back().end(), {size(cost->state_bytes), duration(cost->update_seconds),
                                             duration(cost->pose_seconds)});
  }
  print_table(rows, 1);
}

// From the most exposed trees of a stand to the most sheltered.
void print_by_shelter(const TreeReport& stand) {
  const auto groups = min<std::size_t>(4, stand.copies.size());
  const auto exposure = [&](std::size_t copy) {
    return stand.copies[copy].mean_drag / square(stand.copies[copy].scale);
  };
  std::vector<std::size_t> order(stand.copies.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, exposure);
  Rows rows{{"by drag / scale²", "trees", "mean drag", "moved"}};
  for (const ModelReport& model : stand.models) rows.front().push_back(model.name + " error");
  for (std::size_t group = 0; group < groups; ++group) {
    const std::size_t first = group * order.size() / groups;
    const auto members = std::span(order).subspan(first, (group + 1) * order.size() / groups - first);
    const auto mean = [&](const auto& value) {
      return std::transform_reduce(members.begin(), members.end(), 0.0, std::plus{}, value) /
             static_cast<double>(members.size());
    };
    const double moved =
        std::sqrt(mean([&](std::size_t n) { return square(stand.copy_references[n].displacement); }));
    rows.push_back({group == 0            ? "most exposed"
                    : group + 1 == groups ? "most sheltered"
                                          : "",
                    fmt::to_string(members.size()),
                    fmt::format("{:.4g} N", mean([&](std::size_t n) { return stand.copies[n].mean_drag; })),
                    length(moved)});
    for (const ModelReport& model : stand.models) {
      const double error =
          std::sqrt(mean([&](std::size_t n) { return square(model.copies[n].error_metres); }));
      rows.back().push_back(percent(moved > 0 ? std::optional(error / moved) : std::nullopt));
    }
  }
  print_table(rows, 1);
}

void print_tree(const TreeReport& tree) {
  const WindStatistics& wind = tree.top_wind;
  const bool is_stand = tree.is_scattered;
  const Score& own = tree.reference;
  fmt::print(
      "{}: {} tips moved {} rms, of which {} was sway{}.\nThe top felt {:.2f} m/s, give or take {:.2f}.\n\n",
      is_stand ? fmt::format("{}, {} scattered", tree.name, tree.copies.size()) : tree.name, own.tips,
      length(own.displacement), length(own.sway),
      own.reference_peak_frequency ? fmt::format(", strongest at {:.2f} Hz", *own.reference_peak_frequency)
                                   : "",
      wind.speed, wind.deviation);
  tree.models.empty() ? fmt::print("  No cheap model was recorded.\n") : print_motion(tree);
  fmt::print("\n");
  if (tree.copies.size() > 1) {
    print_by_shelter(tree);
  } else if (tree.models.empty()) {
    return;
  } else {
    print_branches(tree);
  }
  fmt::print("\n");
}

Exit compare(const Arguments& arguments) {
  const Recording recording(arguments.input);
  if (recording.frames() == 0)
    throw InputError(arguments.input + ": it has no frames to score. " + recording.why_incomplete());
  if (!recording.complete())
    warn(fmt::format("{} has only {:.2f} s. {}", arguments.input, recording.duration(),
                     recording.why_incomplete()));
  const Comparison comparison = compare_models(recording, arguments.settings);
  const auto& [trees, warnings] = comparison;
  std::ranges::for_each(warnings, warn);
  if (arguments.json) {
    print_json(comparison_as_json(recording, comparison));
  } else if (trees.empty()) {
    fmt::print("The recording has no trees.\n");
  } else {
    for (const TreeReport& tree : trees) print_tree(tree);
    fmt::print(
        "Against rigid_body over {:g} s. error = rms |model - physics| / rms |physics|. "
        "dynamic_error is the same\n"
        "without each tip's mean, bend of the means alone, and spectrum of the spectra. "
        "Level 0 is the stem.\nEach ± is a standard error, from how the score varies within this run.\n",
        recording.duration());
  }
  return Exit::done;
}

}  // namespace

Command compare_command() {
  return {"compare",
          "Score each recorded model against the physical motion",
          {{"RUN", &Arguments::input, "A recording", true},
           {"--set", &Arguments::settings,
            "Play the models afresh with other keys, as in --set compare.fit=oak.fit or --set "
            "compare.models=spring"},
           threads_option(),
           json_option(),
           quiet_option()},
          compare,
          {"bough compare run.h5", "bough compare run.h5 --set compare.fit=scan.fit"}};
}

}  // namespace bough::app
