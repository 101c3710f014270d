#include "app/sweep/superseded.h"

#include <fmt/core.h>

#include <array>
#include <map>
#include <set>

#include "app/sweep/summary.h"
#include "core/error.h"
#include "sim/config/named_files.h"
#include "sim/config/read_experiment.h"
#include "sim/config/write_experiment.h"
#include "sim/record/output_claim.h"

namespace bough::app {
namespace {

namespace fs = std::filesystem;

constexpr std::array tables_and_plan{summary_name, levels_name, costs_name, sweep_plan_name};

struct Survey {
  Inputs inputs;
  std::set<fs::path> folders;  // of all the sweep's tasks
  std::map<fs::path, Task> superseded;
};

void require_inputs_of_finished(const Task& task, const Experiment& experiment, Checksums& checksums) {
  const fs::path missing = task.is_finished() ? task.missing_input(experiment, checksums) : "";
  if (missing.empty()) return;
  throw InputError(fmt::format(
      "{}: it is missing or cannot be read, so the finished results in {} are left as they are. Put it back, "
      "mend its path, or name another folder",
      missing.string(), task.folder().string()));
}

Survey survey_of(const fs::path& path, const Sweep& sweep) {
  Survey survey;
  Checksums checksums;
  SweepFolder::for_each_job(path, sweep, [&](const SweepFolder::Job& job, Experiment experiment) {
    const auto& [task, fit] = job;
    survey.folders.insert(task.folder());
    if (fs::exists(task.output())) {
      // As its process would read it.
      const Experiment laid_out =
          parse_experiment(unsettled_experiment_as_toml(experiment), task.experiment_file());
      require_inputs_of_finished(task, laid_out, checksums);
      if (task.holds_other_results(laid_out, checksums) || (fit && survey.superseded.contains(fit->folder())))
        survey.superseded.emplace(task.folder(), task);
    }
    if (fit) experiment.compare.fit.clear();
    survey.inputs.add(experiment);
  });
  return survey;
}

void refuse_inputs_in_the_way(const fs::path& path, const Survey& survey) {
  const auto check = [&](const fs::path& file) {
    if (survey.inputs.has(file))
      throw InputError(file.string() +
                       ": this is an input, where the sweep would write. Name another folder");
  };
  for (const char* name : tables_and_plan) check(path / name);
  for (const fs::path& folder : survey.folders) {
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder, absent)) check(entry);
  }
}

// The tasks of the sweep that was there.
std::vector<Task> earlier_tasks(const fs::path& path) {
  if (!read_json(path / sweep_plan_name).contains("sweep_format_version")) return {};
  const SweepFolder earlier(path);
  std::vector<Task> tasks;
  for (const Json& one_case : earlier.cases()) {
    const auto [task, fit] = earlier.job_of(one_case);
    tasks.push_back(task);
    if (fit) tasks.push_back(*fit);
  }
  return tasks;
}

// Its experiment goes on naming the same inputs, and its fit wherever that now is.
void move_task(const Task& task, const Survey& survey, const fs::path& path, const fs::path& kept) {
  const Task moved(kept / task.folder().lexically_relative(path), task.kind());
  std::optional<Experiment> experiment;
  try {
    experiment = task.experiment();
  } catch (const InputError& error) {
    warn(error.what());  // its results are kept all the same
  }
  fs::create_directories(moved.folder().parent_path());
  fs::rename(task.folder(), moved.folder());
  if (!experiment || files_named_in(*experiment).empty()) return;
  for (const auto& [folder, other] : survey.superseded) {
    if (experiment->compare.fit == full_path(other.output()))
      experiment->compare.fit = full_path(kept / other.output().lexically_relative(path));
  }
  moved.lay_out(*experiment);
}

}  // namespace

fs::path keep_superseded_results(const fs::path& path, const Sweep& sweep) {
  const Survey survey = survey_of(path, sweep);
  refuse_inputs_in_the_way(path, survey);
  bool has_lost_rows = false;
  OutputClaim::clear_abandoned_drafts(path);
  for (const Task& task : earlier_tasks(path)) {
    OutputClaim::clear_abandoned_drafts(task.folder());
    has_lost_rows = has_lost_rows || (!survey.folders.contains(task.folder()) && task.is_finished());
  }
  if (survey.superseded.empty() && !has_lost_rows) return {};

  fs::path kept;
  for (int n = 1; kept.empty() || fs::exists(kept); ++n) kept = path / "superseded" / fmt::to_string(n);
  for (const char* name : tables_and_plan) {
    if (fs::exists(path / name)) write_whole({kept / name}, content_of(path / name));
  }
  for (const auto& [folder, task] : survey.superseded) move_task(task, survey, path, kept);
  warn(survey.superseded.empty()
           ? fmt::format("some finished cases are not in this sweep. Their folders stay, and the earlier "
                         "tables are kept in {}",
                         kept.string())
           : fmt::format(
                 "{} held results of other keys, inputs or another version of Bough. They are kept in {}",
                 path.string(), kept.string()));
  return kept;
}

}  // namespace bough::app
