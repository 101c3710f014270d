#include "app/sweep/folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <array>
#include <cerrno>
#include <map>
#include <set>

#include "app/sweep/summary.h"
#include "core/error.h"
#include "sim/config/experiment_file.h"
#include "sim/config/named_files.h"
#include "sim/record/output.h"
#include "sim/record/output_claim.h"

namespace bough::app {

namespace {

namespace fs = std::filesystem;

// A sweep that draws no key is still written in format 1, which earlier versions open.
constexpr int sweep_format = 2;
constexpr const char* lock_name = ".lock";

Json json_of(const SweepValue& value) { return value.is_number ? Json::parse(value.text) : Json(value.text); }

Json axes_of(const Sweep& sweep) {
  Json axes = Json::object();
  for (const SweepAxis& axis : sweep.axes()) {
    if (axis.distribution) continue;
    for (const SweepValue& value : axis.values) axes[axis.name].push_back(json_of(value));
  }
  return axes;
}

Json drawn_keys_of(const Sweep& sweep) {
  Json keys = Json::object();
  for (const auto& [name, values, distribution, shares] : sweep.axes()) {
    if (distribution)
      keys[name] = {
          {"distribution", distribution->name()}, {"text", distribution->text()}, {"shares", shares}};
  }
  return keys;
}

}  // namespace

SweepFolder::SweepFolder(fs::path path) : path_(std::move(path)), plan_(read_json(path_ / sweep_plan_name)) {
  if (!plan_.is_object() || !plan_["sweep_format_version"].is_number())
    throw InputError(
        fmt::format("{}: it is not a sweep's folder, or its {} is damaged", path_.string(), sweep_plan_name));
  if (plan_["sweep_format_version"] > sweep_format)
    throw InputError(path_.string() + ": a later Bough made this sweep, and it needs that one");
}

Descriptor SweepFolder::claim(const fs::path& path) {
  if (fs::exists(path) && !fs::is_directory(path))
    throw InputError(path.string() + ": a sweep's output is a folder, and this is a file");
  if (read_json(path / sweep_plan_name).contains("sweep_format_version")) {
    const SweepFolder readable(path);
  } else if (fs::exists(path) && !fs::is_empty(path) && !fs::exists(path / lock_name)) {
    throw InputError(path.string() + ": it holds files that are not a sweep's. Name a new or empty folder");
  }
  require_writable({path / lock_name, true});
  fs::create_directories(path);
  Descriptor lock(open((path / lock_name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  // Some cluster file systems have no locks, which must not stop a sweep.
  if (flock(lock.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw InputError(path.string() + ": another sweep is running there. Wait for it, or name another folder");
  return lock;
}

void SweepFolder::check(const Sweep& sweep) {
  for (std::size_t n = 0; n < sweep.size(); ++n) {
    const Experiment experiment = sweep.at(n).experiment;
    if (!experiment.fit.each_case || experiment.compare.fit.empty()) continue;
    throw InputError(
        experiment.source.string() +
        ": fit.each_case makes its own fits, so compare.fit cannot be used. Keep one of the two");
  }
}

Json SweepFolder::for_each_job(const fs::path& path, const Sweep& sweep, const Visitor& visit) {
  Json cases = Json::array();
  std::set<std::string> fits;
  for (std::size_t n = 0; n < sweep.size(); ++n) {
    auto [name, values, experiment] = sweep.at(n);
    Json entry{{"name", name}, {"values", Json::object()}};
    for (std::size_t axis = 0; axis < values.size(); ++axis)
      entry["values"][sweep.axes()[axis].name] = json_of(*values[axis]);
    Job job{{path / name, Task::Kind::run}};
    if (std::exchange(experiment.fit.each_case, false)) {
      const SweepCase shared = sweep.without_seed(n);
      const Task& fit = job.fit.emplace(path / sweep_fits_name / shared.name, Task::Kind::fit);
      if (fits.insert(shared.name).second) visit({fit}, shared.experiment);
      experiment.compare.fit = fit.output();
      entry["fit"] = shared.name;
    }
    visit(job, experiment);
    cases.push_back(std::move(entry));
  }
  return cases;
}

void SweepFolder::lay_out(const fs::path& path, const Sweep& sweep) {
  const Json cases = for_each_job(
      path, sweep, [](const Job& job, const Experiment& experiment) { job.task.lay_out(experiment); });
  Json plan{{"sweep_format_version", 1}, {"axes", axes_of(sweep)}, {"cases", cases}};
  if (const Json drawn = drawn_keys_of(sweep); !drawn.empty())
    plan.update({{"sweep_format_version", sweep_format}, {"drawn", drawn}});
  replace_text(path / sweep_plan_name, json_text(plan));
}

std::vector<std::string> SweepFolder::keys() const {
  std::vector<std::string> names;
  for (const Json& keys : {plan_.at("axes"), plan_.value("drawn", Json::object())}) {
    for (const auto& key : keys.items()) names.push_back(key.key());
  }
  return names;
}

SweepFolder::Job SweepFolder::job_at(const fs::path& task_folder) {
  const Experiment experiment = read_experiment(Task(task_folder, Task::Kind::run).experiment_file());
  Job job{{task_folder, experiment.fit.each_case ? Task::Kind::fit : Task::Kind::run}};
  const fs::path fit = experiment.compare.fit.parent_path();
  if (std::error_code ignored; fs::equivalent(fit / "..", task_folder / ".." / sweep_fits_name, ignored))
    job.fit.emplace(fit, Task::Kind::fit);
  return job;
}

void SweepFolder::require_done(const Task& fit) {
  Checksums checksums;
  const Json result = fit.result(checksums);
  if (result["status"] != "done") throw RunError("its fit failed: " + result["cause"].get<std::string>());
}

SweepFolder::Job SweepFolder::job_of(const Json& one_case) const {
  Job job{{path_ / one_case.at("name").get<std::string>(), Task::Kind::run}};
  if (one_case.contains("fit"))
    job.fit.emplace(path_ / sweep_fits_name / one_case["fit"].get<std::string>(), Task::Kind::fit);
  return job;
}

SweepFolder::Due SweepFolder::due(bool everything) const {
  Checksums checksums;
  const auto is_due = [&](const Task& task) {
    if (everything) return true;
    const Json result = task.result(checksums);
    return result["status"] != "done" || result.contains("again");
  };
  Due due;
  std::map<fs::path, bool> fits;
  for (const Json& one_case : cases()) {
    const auto [task, fit] = job_of(one_case);
    if (fit && !fits.contains(fit->folder())) {
      fits[fit->folder()] = is_due(*fit);
      if (fits[fit->folder()]) due.fits.push_back(*fit);
    }
    if ((fit && fits[fit->folder()]) || is_due(task)) due.runs.push_back(task);
  }
  return due;
}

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
