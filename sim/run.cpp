#include "sim/run.h"

#include <fmt/core.h>
#include <unistd.h>

#include "core/error.h"
#include "core/stopwatch.h"
#include "sim/record/recorder.h"
#include "sim/scene/box.h"

namespace bough {
namespace {

namespace fs = std::filesystem;

void refuse_to_replace_input(const Scene& scene, const fs::path& output) {
  for (const InputFile& input : scene.inputs) {
    if (std::error_code ignored; fs::equivalent(input.file, output, ignored)) {
      throw InputError(output.string() + ": this is an input of the run. Give the recording another name");
    }
  }
}

// Returns why it ended early, if it did.
std::string simulate(Simulation& simulation, Recorder& recorder, const RunWatcher& watcher,
                     double& record_seconds) {
  const Timing& timing = simulation.scene().timing;
  const std::function<void()> capture = [&] { timed(record_seconds, [&] { recorder.capture(simulation); }); };
  const auto commit = [&] { timed(record_seconds, [&] { recorder.commit(simulation); }); };
  const auto when = [&] {
    return simulation.step() < 0 ? "in the spin-up" : fmt::format("at {:.2f} s", simulation.time());
  };
  try {
    capture();
    commit();
    while (simulation.step() < timing.last_step()) {
      const double done = timing.time_at(simulation.step() + timing.spin_up_steps) /
                          timing.time_at(timing.last_step() + timing.spin_up_steps);
      if (watcher && !watcher(done)) return "the run was interrupted " + when();
      simulation.advance(timing.last_step(), capture);
      commit();
    }
  } catch (const Divergence& divergence) {
    return fmt::format("the run diverged {}: {}", when(), divergence.what());
  }
  return "";
}

}  // namespace

void require_writable(const fs::path& output, bool replace) {
  std::error_code ignored;
  if (fs::exists(fs::symlink_status(output, ignored)) || !output.has_filename()) {
    if (!fs::is_regular_file(output, ignored))
      throw InputError(output.string() + ": the recording needs the name of a file, such as run.h5");
    if (!replace)
      throw InputError(output.string() +
                       ": it exists already. Choose another name, or replace it with --force");
  }
  fs::path folder = fs::absolute(output).parent_path();
  while (!fs::exists(folder, ignored) && folder.has_relative_path()) folder = folder.parent_path();
  if (!fs::is_directory(folder, ignored) || access(folder.c_str(), W_OK | X_OK) != 0) {
    throw InputError(
        fmt::format("{}: {} is not a folder that you can write in", output.string(), folder.string()));
  }
}

RunReport run_and_record(const Scene& scene, Backend backend, const fs::path& output, bool replace,
                         const RunWatcher& watcher) {
  refuse_to_replace_input(scene, output);
  require_writable(output, replace);
  require_memory(scene, backend);
  Simulation simulation(scene, backend);

  fs::create_directories(fs::absolute(output).parent_path());
  if (replace) fs::remove(output);
  const Stopwatch opening;
  Recorder recorder(output, scene, backend);
  double record_seconds = opening.seconds();
  const std::string stopped_by = simulate(simulation, recorder, watcher, record_seconds);
  timed(record_seconds, [&] { recorder.finish(stopped_by); });

  RunReport report{scene.timing.time_at(simulation.step() + scene.timing.spin_up_steps),
                   simulation.tunnel() != nullptr ? simulation.tunnel()->steps_taken() : 0, recorder.frames(),
                   simulation.costs(), stopped_by};
  report.costs.record = record_seconds;
  return report;
}

}  // namespace bough
