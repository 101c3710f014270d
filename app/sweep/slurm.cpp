#include "app/sweep/slurm.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <iterator>
#include <regex>
#include <set>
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

Words lines_in(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

void sleep_for(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

// Empty if it fails. Throws a std::system_error where there is no squeue.
std::optional<Words> squeue(Words options, int errors = Streams::nowhere) {
  // A user's own defaults would hide jobs.
  for (const char* filter : {"ACCOUNT", "LICENSES", "NAMES", "PARTITION", "QOS", "STATES"})
    unsetenv(fmt::format("SQUEUE_{}", filter).c_str());
  options.insert(options.begin(), {"squeue", "--noheader", "--all"});
  const auto [ending, output] = ask(std::move(options), errors);
  return ending.is_success() ? std::optional(lines_in(output)) : std::nullopt;
}

// In order. A job is known by its script as well as by its number, since sbatch may fail after Slurm has
// taken it, and another node's list may be slow to show.
std::optional<Words> jobs_in_queue(const fs::path& folder, int errors = Streams::nowhere,
                                   bool ended_too = false) {
  Words options{"--format=%F %o", fmt::format("--user={}", getuid())};
  if (ended_too) options.emplace_back("--states=all");
  const std::optional<Words> lines = squeue(std::move(options), errors);
  if (!lines) return std::nullopt;
  const Words listed = words_in(std::ifstream(jobs_file(folder)));
  const std::string scripts = fmt::format(" {}/slurm/", fs::canonical(folder).string());
  std::set<unsigned long> numbers;
  for (const std::string& line : *lines) {
    const std::string job = line.substr(0, line.find_first_not_of("0123456789"));
    if (!job.empty() && (line.substr(job.size()).starts_with(scripts) || std::ranges::count(listed, job) > 0))
      numbers.insert(std::stoul(job));
  }
  Words jobs;
  for (const unsigned long number : numbers) jobs.push_back(fmt::to_string(number));
  return jobs;
}

// A site's wrapper may print anything around the line of --parsable, or drop that option.
Words job_numbers_in(const std::string& output) {
  const std::regex form(R"(\s*(?:Submitted batch job )?(\d+)(?:;\S+| on cluster \S+)?\s*)");
  Words numbers;
  for (const std::string& line : lines_in(output)) {
    if (std::smatch match; std::regex_match(line, match, form)) numbers.push_back(match[1]);
  }
  return numbers;
}

// Such as AssocMaxSubmitJobLimit, AssocGrpSubmitJobsLimit and QOSMaxSubmitJobPerUserLimit; or MaxJobCount,
// once sbatch has tired of trying again.
bool tells_of_full_queue(std::string_view errors) {
  return std::ranges::any_of(std::array{"MaxSubmitJob", "GrpSubmitJob", "Resource temporarily unavailable"},
                             [&](const char* sign) { return errors.find(sign) != std::string_view::npos; });
}

struct Limits {
  std::size_t array, tasks;  // the most in one array, and in all

  static Limits now() {
    std::string config;
    try {
      config = ask({"scontrol", "show", "config"}, Streams::nowhere).output;
    } catch (const std::system_error&) {
      config.clear();  // Slurm's defaults are then the best guess
    }
    const auto setting = [&](const std::string& name, std::size_t usual) {
      std::smatch match;
      return std::regex_search(config, match, std::regex(name + R"( *= *([1-9]\d*))")) ? std::stoul(match[1])
                                                                                       : usual;
    };
    const std::size_t array = setting("MaxArraySize", 1001);
    // MaxJobCount is of everyone's jobs, and of those that ended lately. Half of what is free is left to
    // others.
    const std::size_t most = setting("MaxJobCount", 10'000);
    const std::size_t known = squeue({"--array", "--states=all", "--format=%i"}).value_or(Words()).size();
    return {min(array, setting("max_array_tasks", array)), (most - min(known + 1, most)) / 2};
  }
};

Words tasks_listed(const fs::path& folder, const std::string& name) {
  return lines_in(content_of(folder / "slurm" / (name + ".txt")));
}

class QueueFull : public RunError {
 public:
  using RunError::RunError;
};

// In the name of a log, Slurm would take a % in the folder's own path for a pattern.
std::string log_option(const fs::path& folder, std::string_view pattern) {
  std::string path;
  for (const char c : (folder / "slurm").string()) path += c == '%' ? "%%" : std::string{c};
  return fmt::format("--output={}/{}.log", path, pattern);
}

// As many of a folder's listed tasks as Slurm has room for, and a job to follow them.
class Submission {
 public:
  Submission(const fs::path& folder, std::size_t first, const Arguments& arguments)
      : folder_(fs::canonical(folder)), arguments_(arguments), first_(first), next_(first) {}

  Submitted make() && {
    try {
      const std::size_t fits = tasks_listed(folder_, "fits").size();
      const std::size_t all = fits + tasks_listed(folder_, "cases").size();
      const Limits limits = Limits::now();
      end_ = min(all, first_ + limits.tasks);
      add_arrays("fits", 0, fits, limits.array);
      add_arrays("cases", fits, all, limits.array);
      add_last_job(all);
      return {jobs_, all - next_};
    } catch (const std::runtime_error&) {
      cancel_all();
      throw;
    }
  }

 private:
  // Each array waits for the one before it if it must: for its fits, or to keep to --jobs.
  void add_arrays(const std::string& name, std::size_t begin, std::size_t end, std::size_t largest) {
    const Words earlier = jobs_;
    while (next_ < min(end, end_)) {
      const std::size_t count = min(largest, min(end, end_) - next_);
      const Words options{fmt::format("--array=0-{}{}", count - 1,
                                      arguments_.jobs > 0 ? fmt::format("%{}", arguments_.jobs) : ""),
                          log_option(folder_, "%A_%a"), "--job-name=bough-" + name};
      Words script{"task.sh",
                   "slurm/" + name + ".txt",
                   fmt::to_string(next_ - begin),
                   own_program().string(),
                   "sweep-task",
                   "--quiet"};
      std::ranges::copy(task_options(), std::back_inserter(script));
      if (add(options, arguments_.jobs > 0 ? jobs_ : earlier, std::move(script))) {
        for (std::size_t n = 0; n < count; ++n, ++next_)
          tasks_.push_back(fmt::format("{}_{}", jobs_.back(), n));
      } else {
        // Accounts, their parents and each QOS have limits, which users may not see. Only trying finds the
        // least.
        end_ = next_ + count / 2;
      }
    }
  }

  void add_last_job(std::size_t all) {
    for (; !tasks_.empty(); --next_, tasks_.pop_back()) {
      if (next_ == all
              ? add({"--job-name=bough-summary", log_option(folder_, "summary")}, jobs_,
                    {"summary.sh", own_program().string(), "sweep-summary", "."})
              : add({"--job-name=bough-submit", log_option(folder_, "submit_%j")}, jobs_, next_submission()))
        return;
      // The tasks filled the last place, so one gives it up and is submitted later.
      ask({"scancel", tasks_.back()}, Streams::nowhere);
      sleep_for(1);
    }
    throw QueueFull(
        fmt::format("Slurm has no room for more jobs ({}). Nothing is left in the queue: try again when "
                    "others have ended",
                    full_because_));
  }

  Words task_options() const {
    Words words{"--backend=" + arguments_.backend};
    if (arguments_.threads > 0) words.push_back(fmt::format("--threads={}", arguments_.threads));
    if (asks_for_gpus(arguments_)) words.push_back("--gpus=" + arguments_.gpus);
    return words;
  }

  // Those that Bough and sbatch spell alike.
  Words shared_options() const {
    Words words;
    if (!arguments_.partition.empty()) words.push_back("--partition=" + arguments_.partition);
    if (!arguments_.account.empty()) words.push_back("--account=" + arguments_.account);
    if (!arguments_.time_limit.empty()) words.push_back("--time=" + arguments_.time_limit);
    if (!arguments_.memory.empty()) words.push_back("--mem=" + arguments_.memory);
    return words;
  }

  Words next_submission() const {
    Words words{"summary.sh", own_program().string(), "sweep-submit", fmt::to_string(next_), "--output=."};
    for (const Words& more : {task_options(), shared_options()})
      words.insert(words.end(), more.begin(), more.end());
    if (arguments_.jobs > 0) words.push_back(fmt::format("--jobs={}", arguments_.jobs));
    for (const std::string& option : arguments_.sbatch) words.push_back("--sbatch=" + option);
    return words;
  }

  // Returns false if the queue is full. Every job asks for what a case does, since a partition may refuse one
  // that asks for less, or keep it pending for ever.
  bool add(const Words& options, const Words& after, Words script) {
    Words words = shared_options();
    words.insert(words.begin(), {"sbatch", "--parsable", "--chdir=" + folder_.string()});
    if (arguments_.threads > 0) words.push_back(fmt::format("--cpus-per-task={}", arguments_.threads));
    if (asks_for_gpus(arguments_)) words.push_back("--gres=gpu:" + arguments_.gpus);
    if (!after.empty()) words.push_back(fmt::format("--dependency=afterany:{}", fmt::join(after, ":")));
    script.front() = (folder_ / "slurm" / script.front()).string();
    for (const Words* more : std::initializer_list<const Words*>{&options, &arguments_.sbatch, &script})
      words.insert(words.end(), more->begin(), more->end());

    const Transcript errors;
    const auto [ending, output] = ask(std::move(words), errors.descriptor());
    const std::string said = errors.text();
    if (!ending.is_success() && tells_of_full_queue(said)) {
      full_because_ = fmt::format("{}", fmt::join(lines_in(said), "; "));
      return false;
    }
    fmt::print(stderr, "{}{}", ending.is_success() ? "" : output, said);
    if (!ending.is_success())
      throw RunError("sbatch refused the job, and its reason is above. Nothing is left in the queue");
    jobs_.push_back(number_of_new_job(output));
    replace_text(jobs_file(folder_), fmt::format("{}\n", fmt::join(jobs_, "\n")));
    return true;
  }

  std::string number_of_new_job(const std::string& output) const {
    if (const Words numbers = job_numbers_in(output); numbers.size() == 1) return numbers.front();
    const Words known = jobs_in_queue(folder_, Streams::nowhere, true).value_or(Words());
    if (!known.empty() && std::ranges::count(jobs_, known.back()) == 0) return known.back();
    throw RunError(
        fmt::format("sbatch gave no job's number, and squeue shows none. sbatch said: {}", output));
  }

  void cancel_all() const {
    Words words = jobs_in_queue(folder_).value_or(jobs_);
    if (const char* own = std::getenv("SLURM_JOB_ID")) std::erase(words, own);
    if (words.empty()) return;
    words.insert(words.begin(), "scancel");
    ask(std::move(words));
  }

  fs::path folder_;
  const Arguments& arguments_;
  std::size_t first_, next_, end_ = 0;  // among the fits and then the cases
  Words jobs_, tasks_;                  // by Slurm's numbers
  std::string full_because_ = "the cluster is at its MaxJobCount";
};

}  // namespace

Words active_jobs(const fs::path& folder) try {
  if (!fs::exists(jobs_file(folder))) return {};
  if (std::optional<Words> jobs = jobs_in_queue(folder, STDERR_FILENO)) return *std::move(jobs);
  if (fs::is_empty(jobs_file(folder))) return {};
  throw RunError(fmt::format("squeue failed, so jobs may still be writing in {}. If none is, delete {}",
                             folder.string(), jobs_file(folder).string()));
} catch (const std::system_error&) {
  return {};  // the folder has been copied off the cluster
}

void require_available() {
  try {
    ask({"sbatch", "--usage"}, Streams::nowhere);
  } catch (const std::system_error&) {
    throw InputError("--slurm needs sbatch, which is not on the PATH. Run it on a cluster's login node");
  }
}

Submitted submit(const SweepFolder& folder, const SweepFolder::Due& due, const Arguments& arguments) {
  const fs::path path = fs::canonical(folder.path());
  if (path.string().find_first_of("\\\n") != std::string::npos)
    throw InputError(path.string() +
                     ": Slurm cannot write its logs under a path with a backslash or a line break");
  replace_text(path / "slurm" / "task.sh", array_script);
  replace_text(path / "slurm" / "summary.sh", summary_script);
  for (const auto& [name, tasks] : {std::pair{"fits.txt", &due.fits}, std::pair{"cases.txt", &due.runs}}) {
    std::string list;
    for (const Task& task : *tasks) list += fs::relative(task.folder(), path).string() + '\n';
    replace_text(path / "slurm" / name, list);
  }
  replace_text(jobs_file(path), "");
  return Submission(path, 0, arguments).make();
}

bool submit_more(const SweepFolder& folder, std::size_t first, const Arguments& arguments) try {
  // Eleven minutes in all, which outlasts the five for which a job that has ended usually counts.
  constexpr double longest_pause = 60;  // s
  constexpr int most_tries = 17;
  double pause = 1;
  for (int tries = 1;; ++tries, pause = min(2 * pause, longest_pause)) {
    try {
      const Submitted submitted = Submission(folder.path(), first, arguments).make();
      fmt::print("Submitted Slurm jobs {}\n", fmt::join(submitted.jobs, ", "));
      return true;
    } catch (const QueueFull&) {
      if (tries == most_tries) throw;
    }
    sleep_for(pause);
  }
} catch (const std::runtime_error& error) {
  warn(error.what());
  Words tasks = tasks_listed(folder.path(), "fits");
  std::ranges::copy(tasks_listed(folder.path(), "cases"), std::back_inserter(tasks));
  for (std::size_t n = first; n < tasks.size(); ++n) {
    replace_text(Task(folder.path() / tasks[n], Task::Kind::run).log_file(),
                 "a job could not submit it, and says why in slurm/submit_*.log\n");
  }
  return false;
}

void wait_for(const SweepFolder& folder, const SweepFolder::Due& due, const Arguments& arguments) {
  ProgressBar bar(!arguments.quiet);
  const auto has_ended = [](const Task& task) {
    const Json result = read_json(task.result_file());
    return result.is_object() && result.value("again", result).at("status") != "unfinished";
  };
  bool was_answered = true;
  // Ever more rarely, to spare the controller.
  for (double pause = 0.5;; pause = min(1.1 * pause, 30.0)) {
    const std::optional<Words> jobs =
        jobs_in_queue(folder.path(), was_answered ? STDERR_FILENO : Streams::nowhere);
    if (jobs && jobs->empty()) break;
    if (!jobs && was_answered) warn("squeue failed. The jobs go on without it, and so does the wait");
    was_answered = jobs.has_value();
    const auto ended =
        std::ranges::count_if(due.fits, has_ended) + std::ranges::count_if(due.runs, has_ended);
    bar.show(static_cast<double>(ended) / static_cast<double>(due.fits.size() + due.runs.size()));
    sleep_for(pause);
  }
  fs::remove(jobs_file(folder.path()));
}

}  // namespace bough::app::slurm
