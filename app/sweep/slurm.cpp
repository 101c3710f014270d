#include "app/sweep/slurm.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>
#include <thread>

#include "app/common/command.h"
#include "core/error.h"

namespace bough::app::slurm {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// No text of the user's enters it: the program and its options are arguments, and the tasks are lines of a
// file.
constexpr std::string_view array_script = R"script(#!/bin/sh
# Does one task of a sweep, from its folder. Arguments: the list of tasks, how many to pass over, and the command.
set -eu
task=$(sed -n "$((SLURM_ARRAY_TASK_ID + $2 + 1))p" "$1")
shift 2
ln -sfr "slurm/${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID.log" "./$task/log.txt"
exec "$@" "./$task"
)script";

constexpr std::string_view summary_script = "#!/bin/sh\nexec \"$@\"\n";

fs::path jobs_file(const fs::path& folder) { return folder / "slurm" / "jobs.txt"; }

Words words_in(std::istream&& text) {  // NOLINT(cppcoreguidelines-rvalue-reference-param-not-moved)
  return {std::istream_iterator<std::string>(text), {}};
}

// Of the tasks in one array.
std::size_t largest_array() {
  constexpr std::size_t slurm_default = 1001;
  std::size_t largest = 0;
  try {
    const std::string config = ask({"scontrol", "show", "config"}, Streams::nowhere).output;
    if (const std::size_t at = config.find("MaxArraySize"); at != std::string::npos)
      std::istringstream(config.substr(config.find('=', at) + 1)) >> largest;
  } catch (const std::system_error&) {
    return slurm_default;
  }
  return largest > 0 ? largest : slurm_default;
}

// In the name of a log, Slurm would take a % in the folder's own path for a pattern.
std::string log_option(const fs::path& folder, std::string_view pattern) {
  std::string path;
  for (const char c : (folder / "slurm").string()) path += c == '%' ? "%%" : std::string{c};
  return fmt::format("--output={}/{}.log", path, pattern);
}

class Submission {
 public:
  Submission(const fs::path& folder, const Arguments& arguments)
      : folder_(fs::canonical(folder)), arguments_(arguments) {
    if (folder_.string().find_first_of("\\\n") != std::string::npos)
      throw InputError(folder_.string() +
                       ": Slurm cannot write its logs under a path with a backslash or a line break");
    replace_text(folder_ / "slurm" / "task.sh", array_script);
    replace_text(folder_ / "slurm" / "summary.sh", summary_script);
  }

  // Each array waits for the one before it if it must: for its fits, or to keep to --jobs.
  void add_arrays(const std::string& name, const std::vector<Task>& tasks) {
    if (tasks.empty()) return;
    std::string list;
    for (const Task& task : tasks) list += fs::relative(task.folder(), folder_).string() + '\n';
    replace_text(folder_ / "slurm" / (name + ".txt"), list);
    const Words earlier = jobs_;
    const std::size_t largest = largest_array();
    for (std::size_t first = 0; first < tasks.size(); first += largest) {
      Words options = task_options(min(largest, tasks.size() - first));
      options.push_back("--job-name=bough-" + name);
      Words script{"task.sh",
                   "slurm/" + name + ".txt",
                   fmt::to_string(first),
                   own_program().string(),
                   "sweep-task",
                   "--quiet",
                   "--backend=" + arguments_.backend};
      if (arguments_.threads > 0) script.push_back(fmt::format("--threads={}", arguments_.threads));
      add(options, arguments_.jobs > 0 ? jobs_ : earlier, std::move(script));
    }
  }

  void add_summary() {
    add({"--job-name=bough-summary", log_option(folder_, "summary")}, jobs_,
        {"summary.sh", own_program().string(), "sweep-summary", "."});
  }

  const Words& jobs() const { return jobs_; }

 private:
  Words task_options(std::size_t count) const {
    Words options{fmt::format("--array=0-{}{}", count - 1,
                              arguments_.jobs > 0 ? fmt::format("%{}", arguments_.jobs) : ""),
                  log_option(folder_, "%A_%a")};
    if (arguments_.threads > 0) options.push_back(fmt::format("--cpus-per-task={}", arguments_.threads));
    if (!arguments_.gpus.empty() && arguments_.gpus != "0")
      options.push_back("--gres=gpu:" + arguments_.gpus);
    if (!arguments_.memory.empty()) options.push_back("--mem=" + arguments_.memory);
    return options;
  }

  void add(const Words& options, const Words& after, Words script) {
    Words words{"sbatch", "--parsable", "--chdir=" + folder_.string()};
    if (!arguments_.partition.empty()) words.push_back("--partition=" + arguments_.partition);
    if (!arguments_.account.empty()) words.push_back("--account=" + arguments_.account);
    if (!arguments_.time_limit.empty()) words.push_back("--time=" + arguments_.time_limit);
    if (!after.empty()) words.push_back(fmt::format("--dependency=afterany:{}", fmt::join(after, ":")));
    script.front() = (folder_ / "slurm" / script.front()).string();
    for (const Words* more : std::initializer_list<const Words*>{&options, &arguments_.sbatch, &script})
      words.insert(words.end(), more->begin(), more->end());

    const auto [ending, output] = ask(std::move(words));
    const std::string job = output.substr(0, output.find_first_not_of("0123456789"));
    if (!ending.is_success() || job.empty()) {
      Words cancel = jobs_;
      cancel.insert(cancel.begin(), "scancel");
      if (!jobs_.empty()) ask(std::move(cancel));
      throw RunError("sbatch refused the job, and its reason is above. Nothing is left in the queue");
    }
    jobs_.push_back(job);
    replace_text(jobs_file(folder_), fmt::format("{}\n", fmt::join(jobs_, "\n")));
  }

  fs::path folder_;
  const Arguments& arguments_;
  Words jobs_;
};

}  // namespace

Words active_jobs(const fs::path& folder) {
  Words jobs = words_in(std::ifstream(jobs_file(folder)));
  if (jobs.empty()) return jobs;
  try {
    const auto [ending, output] =
        ask({"squeue", "--noheader", "--all", "--format=%F", fmt::format("--user={}", getuid())});
    if (!ending.is_success()) {
      throw RunError(fmt::format("squeue failed, so jobs may still be writing in {}. If none is, delete {}",
                                 folder.string(), jobs_file(folder).string()));
    }
    const Words queued = words_in(std::istringstream(output));
    std::erase_if(jobs, [&](const std::string& job) { return std::ranges::count(queued, job) == 0; });
  } catch (const std::system_error&) {
    return {};  // the folder has been copied off the cluster
  }
  return jobs;
}

void require_available() {
  try {
    ask({"sbatch", "--usage"}, Streams::nowhere);
  } catch (const std::system_error&) {
    throw InputError("--slurm needs sbatch, which is not on the PATH. Run it on a cluster's login node");
  }
}

Words submit(const SweepFolder& folder, const SweepFolder::Due& due, const Arguments& arguments) {
  Submission submission(folder.path(), arguments);
  submission.add_arrays("fits", due.fits);
  submission.add_arrays("cases", due.runs);
  submission.add_summary();
  return submission.jobs();
}

void wait_for(const SweepFolder& folder, const SweepFolder::Due& due, const Arguments& arguments) {
  ProgressBar bar(!arguments.quiet);
  const auto has_ended = [](const Task& task) {
    const Json result = read_json(task.result_file());
    return result.is_object() && result.value("again", result).at("status") != "unfinished";
  };
  // Ever more rarely, to spare the controller.
  for (double pause = 0.5; !active_jobs(folder.path()).empty(); pause = min(1.1 * pause, 30.0)) {
    const auto ended =
        std::ranges::count_if(due.fits, has_ended) + std::ranges::count_if(due.runs, has_ended);
    bar.show(static_cast<double>(ended) / static_cast<double>(due.fits.size() + due.runs.size()));
    std::this_thread::sleep_for(std::chrono::duration<double>(pause));
  }
  fs::remove(jobs_file(folder.path()));
}

}  // namespace bough::app::slurm
