#include "sim/run/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/common/command.h"
#include "app/common/launch.h"
#include "app/common/results.h"
#include "core/error.h"
#include "sim/record/output.h"
#include "sim/step/simulation.h"

namespace bough::app {
namespace {

void print_as_text(const Arguments& arguments, const RunReport& report, double wall_seconds) {
  if (report.simulated_seconds == 0 && arguments.resume) {
    fmt::print("{} is complete, with {} frames. To extend it, raise run.duration.\n", arguments.output,
               report.frames);
    return;
  }
  const auto& [fluid, trees, coupling, record] = report.costs;
  fmt::print(
      "Simulated {:.1f} s in {:.1f} s, {:.3g} times real time (fluid {:.1f}, trees {:.1f}, coupling {:.1f}, "
      "recording {:.1f} s).\n",
      report.simulated_seconds, wall_seconds, report.simulated_seconds / wall_seconds, fluid, trees, coupling,
      record);
  fmt::print("Wrote {} frames to {} ({:.1f} MB).\n", report.frames, arguments.output,
             static_cast<double>(std::filesystem::file_size(arguments.output)) / 1e6);
}

void require_sound_options(const Arguments& arguments) {
  if (arguments.force && arguments.resume)
    throw InputError("--resume goes on from the output, and --force replaces it. Give one of the two");
  if (const double every = arguments.checkpoint_every.value_or(0); std::isnan(every) || every < 0)
    throw InputError("--checkpoint-every needs a time in seconds, or 0 for no checkpoints");
}

RunReport record(const Arguments& arguments, const Scene& scene, Backend backend, const Ranks& ranks) {
  using enum RunOptions::Earlier;
  catch_interruptions();
  ProgressBar bar(!arguments.quiet);
  const auto watch = [&](double done) {
    bar.show(done);
    return !is_interrupted();
  };
  return run_and_record(scene, backend, arguments.output,
                        {.earlier = arguments.resume  ? resume
                                    : arguments.force ? replace
                                                      : refuse,
                         .checkpoint_interval = arguments.checkpoint_every,
                         .ranks = ranks,
                         .watcher = watch,
                         .note = [&](const std::string& text) { note(arguments, text); },
                         .warn = warn});
}

Exit help_run(const Launch& launch) {
  catch_interruptions();
  Scene scene;
  Backend backend{};
  const auto read = [&](const Arguments& arguments) {
    scene = load_scene(arguments);
    backend = choose_backend(arguments);
    return identity_on_ranks(std::array{&std::as_const(scene)}, backend);
  };
  return launch.follow(read, [&] { follow_run(scene, backend, launch.ranks(), is_interrupted); });
}

Exit run(const Arguments& arguments) {
  const Stopwatch watch;
  const Launch launch(arguments);
  const Ranks ranks = launch.ranks();
  if (!ranks.is_first()) return help_run(launch);
  require_sound_options(arguments);
  require_writable({arguments.output, true, Inputs::of(arguments.input)});
  for (const std::string& file : {arguments.output, replacement_of(arguments.output).string()}) {
    if (arguments.force || arguments.resume || !std::filesystem::exists(file)) continue;
    throw InputError(
        file +
        ": it exists already. Choose another name, go on from it with --resume, or replace it with --force");
  }
  const Scene scene = load_scene(arguments);
  const Backend backend = choose_backend(arguments);
  require_memory(scene, backend, ranks);
  require_same_inputs(ranks, identity_on_ranks(std::array{&scene}, backend));
  warn_about(scene);
  if (scene.experiment.has_sweep) warn("[sweep] is left out of this one run. `bough sweep` runs its cases");
  note(arguments, fmt::format("{} segments in {}", scene.segments(), describe_air(scene.air)));

  const RunReport report = record(arguments, scene, backend, ranks);
  const bool is_replacing = report.recording == replacement_of(arguments.output);
  const Recording recording(report.recording);
  const FailureLog log = recording.failures(WithFalls::no);
  const std::vector<std::string> warnings = damage_warnings(recording);
  std::ranges::for_each(warnings, warn);
  if (arguments.json) {
    Json json{{"output", is_replacing ? report.recording.string() : arguments.output}};
    if (!report.superseded.empty()) json["superseded"] = report.superseded.string();
    json.update(run_as_json(scene, backend, report, watch.seconds()));
    json.update({{"failures", log.failures().size()}, {"warnings", warnings}});
    print_json(json);
  }
  if (!report.stopped_by.empty()) {
    throw RunError(fmt::format("{}. {} keeps the {} frames before that{}{}", report.stopped_by,
                               report.recording.string(), report.frames,
                               is_replacing ? ", and " + arguments.output + " is as it was" : "",
                               report.can_resume ? ". Go on with --resume" : ""));
  }
  if (arguments.json || arguments.quiet) return Exit::done;
  print_as_text(arguments, report, watch.seconds());
  if (recording.could_fail()) fmt::print("In this run {}.\n", count_failures(log.failures()));
  return Exit::done;
}

}  // namespace

Command run_command() {
  return {"run",
          "Simulate an experiment, and record it",
          {{"INPUT", &Arguments::input, "An experiment file, or a tree file to run with all defaults", true},
           {"-o,--output", &Arguments::output, "The HDF5 recording to write", true},
           force_option(),
           {"--resume", &Arguments::resume,
            "Go on from the output's checkpoint, or extend it to a greater run.duration"},
           {"--checkpoint-every", &Arguments::checkpoint_every,
            "Seconds of wall time between checkpoints, or 0 for none; by default 10, or more where they are "
            "costly"},
           set_option(),
           backend_option(),
           threads_option(),
           alone_option(),
           json_option(),
           quiet_option()},
          run,
          {"bough run scan.csv -o scan.h5 --set wind.speed=12",
           "bough run experiment.toml -o run.h5 --resume --set run.duration=600",
           "mpirun -n 4 bough run experiment.toml -o run.h5"}};
}

}  // namespace bough::app
