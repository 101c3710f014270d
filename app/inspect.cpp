#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/common/common.h"
#include "app/common/results.h"
#include "app/inspect_wind.h"
#include "sim/config/experiment_file.h"
#include "sim/fit/fit.h"
#include "sim/land/terrain.h"
#include "sim/models/motion_model.h"
#include "sim/record/layout.h"
#include "sim/record/recording.h"

namespace bough::app {
namespace {

std::string count_of_copies(std::size_t count) {
  return count == 1 ? "1 copy" : fmt::format("{} copies", count);
}

void print_tree(const Stand& stand, const TreeOrigin& origin) {
  const Tree& tree = stand.tree;
  fmt::print("{} ({}{})\n", tree.name, origin.format,
             origin.choices > 1
                 ? fmt::format("; tree.index = {}, of 0 to {}", origin.index, origin.choices - 1)
                 : "");
  Rows rows{{"cylinders", fmt::to_string(origin.facts.cylinders)},
            {"height", fmt::format("{:.3f} m", origin.facts.height)},
            {"wood volume", fmt::format("{:.5g} m³", origin.facts.wood_volume)},
            {"simulated as", fmt::format("{} segments in {} branches, {:.3f} m tall", tree.skeleton.size(),
                                         tree.branching.branches.size(), bounds_of(tree.skeleton).size().z)},
            {"mass", fmt::format("{:.4g} kg", tree.mass())},
            {"leaf area", tree.foliage.area > 0 ? fmt::format("{:.4g} m²", tree.foliage.area) : "bare"},
            {"Young's modulus", fmt::format("{:.4g} GPa", tree.wood.youngs_modulus / 1e9)},
            {"sway frequency",
             fmt::format("{:.4g} Hz{}", tree.sway.frequency, tree.is_stable() ? "" : ", without gravity")},
            {"first frequency", fmt::format("{:.4g} Hz", tree.frequency)},
            {"buckling factor", fmt::format("{:.3g}", tree.buckling_factor)}};
  if (stand.uncoarsened)
    rows.push_back({"coarsened from", fmt::format("{} segments", stand.whole().skeleton.size())});
  if (stand.is_scattered) rows.push_back({"scattered", count_of_copies(stand.copies.size())});
  add_mesh_rows(tree, rows);
  for (const Repair& repair : origin.repairs) rows.push_back({"repaired", repair.description});
  print_table(rows, 2);
}

void print_land(const Landscape& land) {
  if (land.terrain && land.terrain->map()) {
    const Raster& heights = land.terrain->map()->heights;
    fmt::print("The heightmap has {} x {} values, with {}.\n", heights.columns, heights.rows,
               map_text(heights.bounds()));
  }
  for (const auto& meadow : land.meadows) fmt::print("A meadow has {} tufts.\n", meadow->tufts.size());
}

void inspect_scene(const Arguments& arguments) {
  const Scene scene = scene_to_inspect(given_input(arguments));
  if (arguments.config) return fmt::print("{}", experiment_as_toml(scene.experiment));
  const std::size_t bytes = fluid_bytes(scene);
  for (std::size_t n = 0; n < scene.stands.size(); ++n) print_tree(scene.stands[n], scene.origins[n]);
  print_land(scene.land);
  fmt::print("A run records {} frames of {:g} m/s after {:g} s of spin-up, in {}{}.\n", scene.timing.frames,
             scene.air.wind.settings().speed, scene.experiment.run.spin_up.value_or(0),
             describe_air(scene.air),
             bytes > 0 ? fmt::format(" ({:.0f} MB of memory)", static_cast<double>(bytes) / 1e6) : "");
  std::ranges::for_each(scene.warnings, warn);
}

std::string after_the_reference(std::vector<std::string> models) {
  models.emplace(models.begin(), reference_model);
  return fmt::format("{}", fmt::join(models, ", "));
}

// To the error's second digit.
std::string with_error(double value, std::optional<double> error, std::string_view unit) {
  if (!error || *error <= 1e-5 * std::abs(value)) return fmt::format("{:.5g} {}", value, unit);
  const int decimals = clamp(1 - static_cast<int>(std::floor(std::log10(*error))), 0, 12);
  return fmt::format("{:.{}f} ± {:.{}f} {}", value, decimals, *error, decimals, unit);
}

void add_critical_rows(const StressSummary& stress, double duration, bool has_copies, Rows& rows) {
  const auto add = [&](const char* title, const StressSummary::FirstToFail& first) {
    if (!first.speed) return rows.push_back({title, "at no known speed, as " + first.note});
    rows.push_back(
        {title, fmt::format("at a wind.speed of {}{}{}", with_error(*first.speed, first.error, "m/s"),
                            first.height ? fmt::format(", {:.1f} m up", *first.height) : "",
                            has_copies ? fmt::format("; copy {} is the first", first.copy) : "")});
    if (!first.note.empty()) rows.push_back({"", first.note});
  };
  add("stem breaks", stress.breaking);
  add("is uprooted", stress.uprooting);
  if (!stress.breaking.speed && !stress.uprooting.speed) return;
  rows.push_back({"", stress.storm_duration
                          ? fmt::format("in a storm of {:g} s with a turbulence intensity of {:.2g}",
                                        *stress.storm_duration, stress.storm_turbulence_intensity.value_or(0))
                          : fmt::format("in the gusts of these {:g} s", duration)});
}

// The heaviest, in order of time.
void print_failures(const Recording& recording) {
  constexpr std::size_t most_listed = 20;
  std::vector<Failure> failures = recording.failures(WithFalls::no).failures();
  fmt::print("In this run {}.\n", count_failures(failures));
  if (failures.empty()) return;
  if (failures.size() > most_listed) {
    fmt::print("These are the {} heaviest; --json lists all.\n", most_listed);
    std::ranges::stable_sort(failures, std::greater{}, &Failure::mass);
    failures.resize(most_listed);
    std::ranges::stable_sort(failures, {}, &Failure::time);
  }
  const std::vector<StandGroup> stands = recording.stands();
  Rows rows{{"tree", "failure", "time, s", "height, m", "mass, kg", "x, m", "y, m"}};
  for (const Failure& failure : failures) {
    const StandGroup& stand = stands[failure.stand];
    rows.push_back(
        {stand.is_scattered ? fmt::format("{}/{}", stand.name, failure.copy) : stand.name,
         fmt::format("{}{}", Failure::kind_names[failure.kind], failure.is_by_twist ? ", by twist" : ""),
         fmt::format("{:.2f}", failure.time), fmt::format("{:.1f}", failure.height),
         fmt::format("{:.1f}", failure.mass), fmt::format("{:.1f}", failure.position.x),
         fmt::format("{:.1f}", failure.position.y)});
  }
  print_table(rows, 2);
}

void print_recorded_stand(const Recording& recording, const StandGroup& stand) {
  const auto of_copy = [&](std::size_t copy) {
    return stand.copies > 1 ? fmt::format(" of copy {}", copy) : "";
  };
  Rows rows{
      {"segments", fmt::format("{}, with {} tracked tips", recording.segments(stand), recording.tips(stand))},
      {"models", after_the_reference(recording.models(stand))}};
  if (stand.is_scattered) rows.insert(rows.begin(), {"scattered", count_of_copies(stand.copies)});
  if (recording.frames() > 0) {
    const auto [drag, moment] = recording.loads(stand);
    rows.push_back({"mean drag", with_error(drag.value, drag.error, "N")});
    if (stand.copies > 1) {
      const auto [least, most] = std::ranges::minmax(recording.copies(stand), {}, &CopySummary::mean_drag);
      rows.back().back() += fmt::format(" a tree, from {:.4g} to {:.4g}", least.mean_drag, most.mean_drag);
    }
    rows.push_back({"peak base moment", with_error(moment.value, moment.error, "N m")});
  }
  const StressSummary stress = recording.stress(stand);
  if (stress.peak_ratio) {
    const auto [x, y, z] = stress.peak_at;
    rows.push_back(
        {"peak stress",
         fmt::format("{:.3g} % of the wood's strength, at [{:.1f}, {:.1f}, {:.1f}] m from the base{}",
                     100 * *stress.peak_ratio, x, y, z, of_copy(stress.peak_copy))});
    if (stress.peak_twist_ratio && *stress.peak_twist_ratio > *stress.peak_ratio)
      rows.push_back({"peak twist", fmt::format("{:.3g} % of the wood's strength in shear",
                                                100 * *stress.peak_twist_ratio)});
  }
  add_critical_rows(stress, recording.duration(), stand.copies > 1, rows);
  fmt::print("{}\n", stand.name);
  print_table(rows, 2);
}

void inspect_recording(const Arguments& arguments) {
  const Recording recording(arguments.input);
  if (arguments.config) return fmt::print("{}", experiment_as_toml(recorded_experiment(recording.file())));
  fmt::print("A recording in format {}, made by Bough {} on the {} back end\n", recording.format_version(),
             recording.attribute("bough_version"), recording.attribute("backend"));
  Rows rows{{"complete", recording.complete() ? "yes" : "no. " + recording.why_incomplete()},
            {"frames", fmt::format("{}, over {:g} s", recording.frames(), recording.duration())},
            {"probes", fmt::to_string(recording.probes())}};
  print_table(rows, 2);
  for (const StandGroup& stand : recording.stands()) print_recorded_stand(recording, stand);
  if (recording.could_fail()) print_failures(recording);
  for (const std::string& warning : damage_warnings(recording)) fmt::print("Note: {}.\n", warning);
}

void inspect_fit(const Arguments& arguments) {
  const Fit fit = read_fit(arguments.input);
  if (arguments.config)
    return fmt::print("{}", experiment_as_toml(recorded_experiment(hdf5::File::open(arguments.input))));
  print_fit(fit);
}

Exit inspect(const Arguments& arguments) {
  if (std::error_code ignored; std::filesystem::is_directory(arguments.input, ignored)) {
    throw InputError(fmt::format(
        "{0}: it is a folder, and this needs a file. For a table of its scans, use `bough survey {0} -o DIR`",
        arguments.input));
  }
  // In the order of FileKind.
  constexpr std::array as_text{inspect_fit, inspect_recording, inspect_wind, inspect_scene};
  if (arguments.json && !arguments.config) {
    print_json(facts_as_json(given_input(arguments)));
  } else {
    as_text.at(static_cast<std::size_t>(kind_to_inspect(given_input(arguments))))(arguments);
  }
  return Exit::done;
}

}  // namespace

Command inspect_command() {
  return {
      "inspect",
      "Show the facts, repairs and warnings of a tree, a wind record, an experiment, a recording or a fit",
      {{"FILE", &Arguments::input, "A tree file, a wind record, an experiment file, a recording or a fit",
        true},
       {"--config", &Arguments::config, "Print the experiment instead, with every default worked out"},
       set_option(),
       threads_option(),
       json_option(),
       quiet_option()},
      inspect,
      {"bough inspect scan.csv", "bough inspect run.h5 --config"}};
}

}  // namespace bough::app
