#include "app/sweep/local.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "app/common/workers.h"

namespace bough::app {
namespace {

// Roughly how many runs a fit is worth, for the progress bar.
constexpr double fit_weight = 10;

// `progress` is told how many tasks are done.
void run_all(const std::vector<Task>& tasks, const Arguments& arguments, Backend backend,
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
