#include <fmt/format.h>
#include <malloc.h>

#include <climits>
#include <nlohmann/json.hpp>

#include "app/batch/batch.h"
#include "app/common/command.h"
#include "app/common/common.h"
#include "bake/bakes.h"
#include "bake/check/check.h"
#include "core/error.h"
#include "core/timers.h"

namespace bough::app {
namespace {

std::string text_of(const Fact::Value& value) {
  if (const auto* number = std::get_if<double>(&value)) return fmt::format("{:.4g}", *number);
  if (const auto* list = std::get_if<std::vector<double>>(&value))
    return fmt::format("{:.5g}", fmt::join(*list, ", "));
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "yes" : "no";
  return fmt::to_string(std::get<std::int64_t>(value));
}

void print_facts(const Asset& asset) {
  Rows rows{{"triangles", fmt::to_string(asset.surface.triangles.size())}};
  for (auto [name, value] : asset.facts) {
    if (name.starts_with("material/") || name.starts_with("strengths/")) continue;
    std::ranges::replace(name, '_', ' ');
    if (const std::size_t slash = name.find('/'); slash != std::string::npos) name.replace(slash, 1, ": ");
    rows.push_back({name, text_of(value)});
  }
  print_table(rows, 2);
}

// A clump has the same said of each of its blades.
std::vector<std::string> warn_of(const BakeJob& job) {
  constexpr std::size_t most_of_the_scene = 8;
  std::vector<std::string> warnings = warnings_of(job.scene);
  if (warnings.size() > most_of_the_scene) {
    warnings.resize(most_of_the_scene);
    warnings.emplace_back("`bough inspect` lists more");
  }
  warnings.insert(warnings.end(), job.warnings.begin(), job.warnings.end());
  std::ranges::for_each(warnings, warn);
  return warnings;
}

// Reading, baking and checking each go through many large lists. If each came fresh from the kernel, clearing
// its pages would take longer than the check.
void keep_freed_memory() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
}

Exit bake(const Arguments& arguments) {
  const Stopwatch watch;
  const BakeKind& kind = bake_kind_named(arguments.kind);
  require_known_backend(arguments);
  if (is_folder_of_plants(arguments.input)) return bake_each_in_folder(kind, arguments);
  keep_freed_memory();
  std::optional<ProgressBar> bar;
  BakeJob job{load_experiment(arguments), arguments.second_input};
  const Output output{arguments.output, arguments.force, Inputs::of(job.experiment, job.bent)};
  require_room_for_bake(output);
  const FluidSection& fluid = job.experiment.fluid;
  if ((fluid.coupling_is_given && fluid.coupling != Coupling::off) || arguments.backend != "auto")
    job.backend = choose_backend(arguments);
  job.begin = [&](const std::string& work) {
    note(arguments, work);
    bar.emplace(!arguments.quiet);
    return [&](double done) { bar->show(done); };
  };
  Asset asset;
  try {
    asset = bough::bake(kind, job);
  } catch (const Divergence& divergence) {
    throw RunError(fmt::format("the physics diverged, so nothing was baked: {}", divergence.what()));
  }
  bar.reset();
  const std::string manifest = write_checked_bake(output, asset, job);
  const std::vector<std::string> warnings = warn_of(job);
  if (arguments.json) {
    Json json = Json::parse(manifest);
    json.update({{"output", arguments.output}, {"warnings", warnings}, {"wall_seconds", watch.seconds()}});
    print_json(json);
  } else if (!arguments.quiet) {
    const std::filesystem::path folder = arguments.output;
    fmt::print("Baked {} as {}, in {:.1f} s.\n\n", (folder / asset.mesh_file()).string(), asset.kind,
               watch.seconds());
    print_facts(asset);
    fmt::print("\n{} says how to use it, and `bough view` plays the folder.\n",
               (folder / "HOWTO.md").string());
  }
  return Exit::done;
}

}  // namespace

Command bake_command() {
  std::vector<std::string_view> kinds;
  for (const BakeKind& kind : bake_kinds()) kinds.push_back(kind.name);
  return {"bake",
          "Make assets for a game engine that move like the simulation",
          {{"KIND", &Arguments::kind, fmt::format("One of {}", fmt::join(kinds, ", ")), true},
           {"INPUT", &Arguments::input,
            "A mesh, a tree file or an experiment file; or a folder of meshes and experiments", true},
           {"BENT", &Arguments::second_input,
            "For a morph: the same mesh, deformed. Without it, the wind bends the tree"},
           {"-o,--output", &Arguments::output, "The folder to write", true},
           {"--force", &Arguments::force, "Replace a bake that is there"},
           {"--set", &Arguments::settings,
            "Override a key, such as wind.speed=12, bake.bones=64, bake.duration=8, bake.fit=false or "
            "compare.fit=oak.fit"},
           {"-j,--jobs", &Arguments::jobs,
            "Of a folder, the plants to bake at once; by default, one for each core"},
           backend_option(),
           threads_option(),
           json_option(),
           quiet_option()},
          bake,
          {"bough bake pivot-painter oak.fbx -o oak_pp --set wind.speed=10",
           "bough bake morph rest.fbx bent.fbx -o bend", "bough bake vat plants -o baked --jobs 4"}};
}

}  // namespace bough::app
