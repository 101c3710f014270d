#include "app/sweep/local.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <list>

#include "app/common/command.h"
#include "core/cpu.h"

namespace bough::app {
namespace {

// Roughly how many runs a fit is worth, for the progress bar.
constexpr double fit_weight = 10;

class Worker {
 public:
  Worker(const Task& task, Backend backend, int threads)
      : task_(task),
        process_(
            {own_program().string(), "sweep-task", fmt::format("--backend={}", name_of(backend)),
             fmt::format("--threads={}", threads), std::filesystem::absolute(task.folder()).string()},
            {.output = ticks_.writing.number(),
             .errors =
                 Descriptor(open(task.log_file().c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)).number()}) {
    ticks_.writing = Descriptor();
  }

  int descriptor() const { return ticks_.reading.number(); }
  double fraction_done() const { return min(percent_, 100.0) / 100; }

  // Call when its descriptor is ready. Returns whether it has ended.
  bool listen() {
    std::array<char, 128> ticks{};
    const ssize_t count = read(descriptor(), ticks.data(), ticks.size());
    if (count > 0) percent_ += static_cast<double>(count);
    if (count != 0) return false;
    const Ending ending = process_.wait();
    if (std::error_code ignored; std::filesystem::is_empty(task_.log_file(), ignored))
      std::filesystem::remove(task_.log_file(), ignored);
    if (ending.signal != 0 && !is_interrupted()) {
      task_.fail(fmt::format("its process ended on signal {} ({}){}", ending.signal,
                             sigdescr_np(ending.signal),
                             ending.signal == SIGKILL ? ", as when memory runs out. Try fewer --jobs" : ""));
    }
    return true;
  }

 private:
  const Task& task_;
  Pipe ticks_;
  Process process_;
  double percent_ = 0;
};

// `progress` is told how many tasks are done.
void run_all(const std::vector<Task>& tasks, const Arguments& arguments, Backend backend,
             const std::function<void(double)>& progress) {
  const int cores = cpu::thread_count();
  const int usual_jobs = backend == Backend::cuda ? 1 : max(1, cores / max(1, arguments.threads));
  const auto jobs = min<std::size_t>(arguments.jobs > 0 ? arguments.jobs : usual_jobs, tasks.size());
  std::list<Worker> workers;
  std::size_t started = 0;
  while (!is_interrupted() && (started < tasks.size() || !workers.empty())) {
    while (workers.size() < jobs && started < tasks.size()) {
      const int threads = arguments.threads > 0 ? arguments.threads : max(1, cores / static_cast<int>(jobs));
      workers.emplace_back(tasks[started++], backend, threads);
    }
    std::vector<pollfd> watched;
    watched.reserve(workers.size());
    for (const Worker& worker : workers) watched.push_back({worker.descriptor(), POLLIN, 0});
    poll(watched.data(), watched.size(), 200);
    auto event = watched.begin();
    workers.remove_if([&](Worker& worker) { return (event++)->revents != 0 && worker.listen(); });

    auto done = static_cast<double>(started - workers.size());
    for (const Worker& worker : workers) done += worker.fraction_done();
    progress(done);
  }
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
