// The process that does one task of a sweep.

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <csignal>

#include "app/common/results.h"
#include "app/common/workers.h"
#include "app/sweep/folder.h"
#include "core/error.h"
#include "core/text.h"
#include "core/timers.h"
#include "sim/config/named_files.h"
#include "sim/fit/fit.h"
#include "sim/fit/fitting.h"

namespace bough::app {

namespace {

// Files that the experiment does not name, such as a glTF's buffers.
Json companions_of(const Task& task, const Scene& scene, const Experiment& experiment) {
  std::vector<std::filesystem::path> named = files_named_in(experiment);
  named.push_back(experiment.source);
  Json companions = Json::object();
  for (const auto& [file, checksum] : scene.inputs) {
    if (std::ranges::count(named, file) == 0)
      companions[stored_path(file, task.folder()).string()] = checksum;
  }
  return companions;
}

Json fit(const Task& task, const Experiment& experiment, Backend backend, Ticker& ticker) {
  const Stopwatch watch;
  const FitPlan plan = plan_fit(experiment, backend);
  const Fit fit = fit_models(plan, backend, [&](double done) { ticker.show(done); });
  write_fit({task.output(), true, Inputs::of(plan.scene)}, plan.scene.experiment, plan.scene.inputs, fit);
  return {{"companions", companions_of(task, plan.scene, experiment)},
          {"warnings", warnings_of(plan.scene)},
          {"wall_seconds", watch.seconds()},
          {"fit", fit_as_json(fit)}};
}

Json run(const Task& task, const Experiment& experiment, Backend backend, Ticker& ticker) {
  const Stopwatch watch;
  const Scene scene = make_scene(experiment);
  const auto show = [&](double done) {
    ticker.show(0.9 * done);
    return true;
  };
  const RunReport report =
      run_and_record(scene, backend, task.output(),
                     {.earlier = RunOptions::Earlier::salvage, .extendable = false, .watcher = show});
  if (!report.stopped_by.empty()) throw RunError(report.stopped_by);
  Json result{{"companions", companions_of(task, scene, experiment)},
              {"warnings", warnings_of(scene)},
              {"run", run_as_json(scene, backend, report, watch.seconds())},
              {"trees", trees_as_json(scene.stands, scene.origins)}};
  const Recording recording(task.output());
  result["inspect"] = recording_as_json(recording);
  result["compare"] = comparison_as_json(recording, compare_models(recording));
  return result;
}

Exit work(const Arguments& arguments) {
  // A sweep that is killed must leave nothing writing in its folder.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  Ticker ticker(!arguments.quiet);
  const SweepFolder::Job job = SweepFolder::job_at(arguments.input);
  const bool is_done = job.task.attempt([&](const Experiment& experiment) {
    if (job.fit) SweepFolder::require_done(*job.fit);
    // A choice that was left to the node is told in its log.
    const Backend backend = choose_backend({.backend = arguments.backend,
                                            .quiet = lower_case(arguments.backend) != "auto",
                                            .gpus = arguments.gpus});
    return (job.task.kind() == Task::Kind::fit ? fit : run)(job.task, experiment, backend, ticker);
  });
  return is_done ? Exit::done : Exit::failed;
}

}  // namespace

Command sweep_task_command() {
  return {"sweep-task",
          "",
          {{"FOLDER", &Arguments::input, "Of a case or a fit that `bough sweep` has laid out", true},
           {"--gpus", &Arguments::gpus, "What Slurm was asked for"},
           backend_option(),
           threads_option(),
           quiet_option()},
          work};
}

namespace {

// Roughly how many runs a fit is worth, for the progress bar.
constexpr double fit_weight = 10;

// A GPU takes only the air and large stands.
bool has_work_for_gpu(const Task& task) try {
  const Experiment experiment = task.experiment();
  return experiment.fluid.coupling != Coupling::off || !experiment.scatters.empty();
} catch (const InputError&) {
  return false;  // its own process says what is wrong
}

// `progress` is told how many tasks are done.
void run_on(const std::vector<Task>& tasks, const Arguments& arguments, Backend backend,
            const std::function<void(double)>& progress) {
  const auto start = [&](std::size_t n, int threads) {
    const Descriptor log(open(tasks[n].log_file().c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
    return TickingProcess(
        {own_program().string(), "sweep-task", fmt::format("--backend={}", name_of(backend)),
         fmt::format("--threads={}", threads), std::filesystem::absolute(tasks[n].folder()).string()},
        log.number());
  };
  const auto finish = [&](std::size_t n, const Ending& ending, const std::string& /*result*/) {
    if (std::error_code ignored; std::filesystem::is_empty(tasks[n].log_file(), ignored))
      std::filesystem::remove(tasks[n].log_file(), ignored);
    if (ending.signal != 0 && !is_interrupted()) tasks[n].fail(cause_of_failure(ending));
  };
  run_side_by_side({tasks.size(), start, finish}, arguments, backend, progress);
}

void run_all(const std::vector<Task>& tasks, const Arguments& arguments, Backend backend,
             const std::function<void(double)>& progress) {
  if (backend == Backend::cpu || lower_case(arguments.backend) != "auto")
    return run_on(tasks, arguments, backend, progress);
  std::vector<Task> for_gpu;
  std::vector<Task> for_cpu;
  std::ranges::partition_copy(tasks, std::back_inserter(for_gpu), std::back_inserter(for_cpu),
                              has_work_for_gpu);
  if (!for_cpu.empty())
    note(arguments, fmt::format("The CPU takes {} of {}, which have no solver and no stand", for_cpu.size(),
                                tasks.size()));
  run_on(for_cpu, arguments, Backend::cpu, progress);
  run_on(for_gpu, arguments, backend,
         [&](double done) { progress(static_cast<double>(for_cpu.size()) + done); });
}

}  // namespace

void run_here(const SweepFolder::Due& due, const Arguments& arguments, Backend backend) {
  catch_interruptions();
  ProgressBar bar(!arguments.quiet);
  const double fits = fit_weight * static_cast<double>(due.fits.size());
  const double whole = fits + static_cast<double>(due.runs.size());
  run_all(due.fits, arguments, backend, [&](double done) { bar.show(fit_weight * done / whole); });
  run_all(due.runs, arguments, backend, [&](double done) { bar.show((fits + done) / whole); });
}

}  // namespace bough::app
