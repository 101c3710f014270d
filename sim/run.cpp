#include "sim/run.h"

#include <fmt/core.h>

#include "core/error.h"
#include "core/stopwatch.h"
#include "sim/record/output.h"
#include "sim/record/recorder.h"
#include "sim/scene/box.h"

namespace bough {
namespace {

// Returns why it ended early, if it did.
std::string simulate(Simulation& simulation, Recorder& recorder, const RunWatcher& watcher,
                     double& record_seconds) {
  const Timing& timing = simulation.scene().timing;
  const std::function<void()> capture = [&] { timed(record_seconds, [&] { recorder.capture(); }); };
  const auto commit = [&] { timed(record_seconds, [&] { recorder.commit(); }); };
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

RunReport run_and_record(const Scene& scene, Backend backend, const std::filesystem::path& output,
                         bool replace, const RunWatcher& watcher) {
  require_memory(scene, backend);
  Simulation simulation(scene, backend);

  const Stopwatch opening;
  Recorder recorder(create_output(output, replace, scene), simulation, backend);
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
