#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "app/common/workers.h"
#include "app/sweep/folder.h"
#include "app/sweep/slurm.h"
#include "app/sweep/summary.h"
#include "app/sweep/task.h"
#include "core/error.h"
#include "core/timers.h"
#include "sim/scene/weather.h"

namespace bough::app {
namespace {

namespace fs = std::filesystem;

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void require_options_to_agree(const Arguments& arguments) {
  const bool asks_of_slurm =
      arguments.wait || !arguments.sbatch.empty() ||
      !(arguments.partition + arguments.account + arguments.time_limit + arguments.gpus + arguments.memory)
           .empty();
  if (asks_of_slurm && !arguments.slurm)
    throw InputError(
        "--partition, --account, --time, --gpus, --mem, --sbatch and --wait are only for --slurm");
  require_known_backend(arguments);
}

void warn_of_seeds_alike(const Sweep& sweep) {
  const auto seeds = std::ranges::find(sweep.axes(), "run.seed", &SweepAxis::name);
  if (seeds == sweep.axes().end() || seeds->values.size() < 2) return;
  for (const std::size_t n : {std::size_t{0}, sweep.size() - 1}) {
    const WindSection wind = sweep.at(n).experiment.wind;
    if (wind.settings.turbulence_intensity > 0 || gets_made_gusts(wind)) return;
  }
  warn(
      "run.seed picks synthetic gusts, and this wind has none, so every seed gives the same run. Of a "
      "measured wind, sweep wind.file_start");
}

Exit list_cases(const Arguments& arguments, const Sweep& sweep) {
  std::vector<std::string> names;
  names.reserve(sweep.size());
  for (std::size_t n = 0; n < sweep.size(); ++n) names.push_back(sweep.at(n).name);
  arguments.json ? print_json({{"names", names}}) : fmt::print("{}\n", fmt::join(names, "\n"));
  return Exit::done;
}

// Those who want the rest have summary.csv.
constexpr std::size_t most_lines = 20;

// One bad file fails every case that reads it, so each cause is told once.
void print_faults(const std::vector<SweepSummary::Fault>& faults) {
  std::map<std::string_view, std::size_t> untold;
  for (const SweepSummary::Fault& fault : faults) ++untold[fault.cause];
  std::size_t told = 0;
  for (const auto& [name, status, cause] : faults) {
    if (is_interrupted() && status == "unfinished") continue;
    const std::size_t cases = std::exchange(untold[cause], 0);
    if (cases == 0 || ++told > most_lines) continue;
    fmt::print(stderr, "error: {}{}: {}\n", name, cases > 1 ? " and " + counted(cases - 1, "other case") : "",
               cause);
  }
}

Exit conclude(const Arguments& arguments, const SweepFolder& folder, Json facts) {
  const auto [done, faults, warnings] = summarise(folder);
  for (std::size_t n = 0; n < min(warnings.size(), most_lines); ++n)
    warn(fmt::format("in {}, {}", counted(warnings[n].cases, "case"), warnings[n].text));
  if (warnings.size() > most_lines) warn("there are more, in each case's result.json");
  const fs::path summary = folder.path() / summary_name;
  facts.update({{"summary", summary.string()},
                {"cases", folder.cases().size()},
                {"done", done},
                {"failed", Json::array()}});
  for (const auto& [name, status, cause] : faults)
    facts["failed"].push_back({{"case", name}, {"status", status}, {"cause", cause}});
  print_faults(faults);
  if (arguments.json) {
    print_json(facts);
  } else if (!arguments.quiet) {
    fmt::print("{} of {} done. The results are in {}\n", done, counted(folder.cases().size(), "case"),
               summary.string());
  }
  if (faults.empty()) return Exit::done;
  throw RunError(fmt::format("{}{} not done. {} has the causes, and the same command tries only those again",
                             is_interrupted() ? "the sweep was interrupted, with " : "",
                             counted(faults.size(), "case"), summary.string()));
}

Exit sweep(const Arguments& arguments) {
  const Stopwatch watch;
  require_options_to_agree(arguments);
  Arguments without_axes = arguments;
  std::erase_if(without_axes.settings, is_sweep_axis);
  given_input(without_axes).require_experiment();
  const Sweep sweep(arguments.input, arguments.settings);
  SweepFolder::check(sweep);
  warn_of_seeds_alike(sweep);
  if (arguments.dry_run) return list_cases(arguments, sweep);
  if (arguments.output.empty())
    throw InputError("--output is required: the folder for the cases and summary.csv");
  if (arguments.slurm) slurm::require_available();
  const Backend backend = arguments.slurm ? Backend::cpu : choose_backend_for_tasks(arguments);

  const Descriptor lock = SweepFolder::claim(arguments.output);
  if (const std::vector<std::string> jobs = slurm::active_jobs(arguments.output); !jobs.empty()) {
    throw InputError(fmt::format("{}: Slurm is still at work there. Wait, or stop it with `scancel {}`",
                                 arguments.output, fmt::join(jobs, " ")));
  }
  const fs::path superseded = keep_superseded_results(arguments.output, sweep);
  SweepFolder::lay_out(arguments.output, sweep);
  const SweepFolder folder(arguments.output);
  const SweepFolder::Due due = folder.due(arguments.force);
  std::ranges::for_each(due.fits, &Task::mark_as_due);
  std::ranges::for_each(due.runs, &Task::mark_as_due);
  const std::size_t skipped = sweep.size() - due.runs.size();
  note(arguments, fmt::format("{} to run{}; {} finished already", counted(due.runs.size(), "case"),
                              due.fits.empty() ? "" : ", after " + counted(due.fits.size(), "fit"), skipped));

  Json facts{{"output", arguments.output}, {"skipped", skipped}, {"fits", due.fits.size()}};
  if (!superseded.empty()) facts["superseded"] = superseded.string();
  if (!arguments.slurm) {
    run_here(due, arguments, backend);
  } else if (!due.runs.empty()) {
    summarise(folder);  // so that no table from before the change is taken for the result
    const auto [jobs, deferred] = slurm::submit(folder, due, arguments);
    facts.update({{"cases", sweep.size()}, {"jobs", jobs}, {"deferred", deferred}});
    const std::string submitted = fmt::format(
        "Submitted Slurm jobs {}. The last one {}writes {}", fmt::join(jobs, ", "),
        deferred == 0 ? ""
                      : fmt::format("submits the {} that Slurm has no room for yet, and a later one ",
                                    counted(deferred, "task")),
        (folder.path() / summary_name).string());
    if (!arguments.wait) {
      arguments.json ? print_json(facts) : fmt::print("{}\n", submitted);
      return Exit::done;
    }
    note(arguments, submitted);
    slurm::wait_for(folder, due, arguments);
  }
  facts["wall_seconds"] = watch.seconds();
  return conclude(arguments, folder, std::move(facts));
}

}  // namespace

Command sweep_command() {
  return {"sweep",
          "Run every case of an experiment's [sweep], here or through Slurm",
          {{"INPUT", &Arguments::input,
            "An experiment file with a [sweep], or a tree file with --set sweep.KEY=...", true},
           {"-o,--output", &Arguments::output,
            "The folder for the cases and summary.csv. Finished cases are skipped"},
           {"--set", &Arguments::settings,
            "Hold a key still, as in --set run.duration=5; or sweep one, as in --set sweep.wind.speed=3,8"},
           {"-j,--jobs,--max-concurrent", &Arguments::jobs,
            "Cases at once: by default one for each core, one on a GPU, and no limit with --slurm"},
           {"--threads", &Arguments::threads, "CPU threads for each case"},
           {"--force", &Arguments::force, "Run finished cases again too"},
           {"--dry-run", &Arguments::dry_run, "Only check the experiment, and list the cases"},
           {"--slurm", &Arguments::slurm, "Submit the cases as a job array, and return"},
           {"--wait", &Arguments::wait, "With --slurm: wait for the jobs, and report as a local sweep does"},
           {"--partition", &Arguments::partition, "With --slurm: the partition"},
           {"--account", &Arguments::account, "With --slurm: the account"},
           {"--time", &Arguments::time_limit, "With --slurm: each case's time limit, as in 30 or 2:00:00"},
           {"--gpus", &Arguments::gpus, "With --slurm: GPUs for each case, as in 1 or a100:1"},
           {"--mem", &Arguments::memory, "With --slurm: memory for each case, as in 4G"},
           {"--sbatch", &Arguments::sbatch,
            "With --slurm: any other option, as in --sbatch=--qos=long. Repeatable"},
           backend_option(),
           json_option(),
           quiet_option()},
          sweep,
          {"bough sweep experiment.toml -o speeds --set sweep.wind.speed=3,8,15",
           "bough sweep experiment.toml -o doubt --set 'sweep.tree.youngs_modulus=normal(9e9,15%)'",
           "bough sweep experiment.toml -o cases --slurm --time 2:00:00"}};
}

Command sweep_submit_command() {
  Command command = sweep_command();
  std::erase_if(command.options, [](const Option& option) { return option.required; });
  command.options.push_back({"FIRST", &Arguments::input, "How many tasks have been submitted", true});
  return {"sweep-submit", "", command.options, [](const Arguments& arguments) {
            const SweepFolder folder(arguments.output);
            return slurm::submit_more(folder, std::stoul(arguments.input), arguments)
                       ? Exit::done
                       : conclude(arguments, folder, Json::object());
          }};
}

Command sweep_summary_command() {
  return {"sweep-summary",
          "",
          {{"DIR", &Arguments::input, "A sweep's folder, whose tables are written afresh", true}},
          [](const Arguments& arguments) {
            return conclude(arguments, SweepFolder(arguments.input), Json::object());
          }};
}

}  // namespace bough::app
