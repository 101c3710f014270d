#pragma once

// A sweep's folder. docs/sweeps.md lists what it holds.

#include <nlohmann/json.hpp>

#include "app/sweep/task.h"
#include "core/process.h"
#include "sim/config/sweep.h"

namespace bough::app {

inline constexpr const char* sweep_plan_name = "sweep.json";

class SweepFolder {
 public:
  struct Job {
    Task task;
    std::optional<Task> fit;  // that it needs first
  };
  struct Due {
    std::vector<Task> fits, runs;
  };

  // Opens one that has been laid out.
  explicit SweepFolder(std::filesystem::path path);

  // Refuses a folder that holds other things, or in which a sweep is running. It is ours while the answer
  // lives.
  static Descriptor claim(const std::filesystem::path& path);
  static void lay_out(const std::filesystem::path& path, const Sweep& sweep);
  // Visits the jobs that a sweep would have, each fit before its cases. Returns the cases, as cases() would.
  using Visitor = std::function<void(const Job&, const Experiment&)>;
  static Json for_each_job(const std::filesystem::path& path, const Sweep& sweep, const Visitor& visit);
  // Throws an InputError for any case that could not be laid out.
  static void check(const Sweep& sweep);

  static Job job_at(const std::filesystem::path& task_folder);
  // Throws a RunError with the fit's own cause.
  static void require_done(const Task& fit);

  const std::filesystem::path& path() const { return path_; }
  // Its axes, and then those that it draws.
  std::vector<std::string> keys() const;
  // Each has a "name", and "values" by key.
  const Json& cases() const { return plan_.at("cases"); }
  Job job_of(const Json& one_case) const;

  // Those that are not done, or with `everything` all.
  Due due(bool everything) const;

 private:
  std::filesystem::path path_;
  Json plan_;
};

// Makes a claimed folder safe to lay a sweep out in. The results that the sweep would replace move to
// superseded/N, which is returned and told; it is empty if there are none. Throws an InputError, and changes
// nothing, if the sweep would write over an input or lacks one for a finished case.
std::filesystem::path keep_superseded_results(const std::filesystem::path& path, const Sweep& sweep);

// Does the tasks on this machine, several at once and each in a process of its own, so that no crash takes
// another with it. Returns early after Ctrl-C or SIGTERM.
void run_here(const SweepFolder::Due& due, const Arguments& arguments, Backend backend);

}  // namespace bough::app
