#include "app/common/workers.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>

#include <csignal>
#include <cstring>
#include <map>
#include <sstream>

#include "core/cpu.h"
#include "core/error.h"
#include "core/text.h"

namespace bough::app {

Command as_task(Command command) {
  command.name += "-task";
  command.summary.clear();
  command.action = [action = std::move(command.action)](const Arguments& arguments) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    ProgressBar::tick_instead();
    return action(arguments);
  };
  return command;
}

Command choose_backend_command() {
  return {"choose-backend", "", {backend_option()}, [](const Arguments& arguments) {
            fmt::print("{}", name_of(choose_backend(arguments)));
            return Exit::done;
          }};
}

Backend choose_backend_for_tasks(const Arguments& arguments) {
  if (lower_case(arguments.backend) == "cpu") return Backend::cpu;
  const Transcript errors;
  const auto [ending, name] =
      ask({own_program().string(), "choose-backend", "--backend=" + arguments.backend}, errors.descriptor());
  const Remarks remarks(errors.text());
  if (!remarks.error.empty()) throw InputError(remarks.error);
  if (!ending.is_success())
    throw RunError("the GPU could not be tried: " + cause_of_failure(ending) + ". Use --backend cpu");
  for (const std::string& line : remarks.notes) note(arguments, line);
  return name == name_of(Backend::cuda) ? Backend::cuda : Backend::cpu;
}

void run_side_by_side(const Workload& work, const Arguments& arguments, Backend backend,
                      const std::function<void(double)>& progress) {
  const int cores = cpu::thread_count();
  const int usual_jobs = backend == Backend::cuda ? 1 : max(1, cores / max(1, arguments.threads));
  const auto jobs = min<std::size_t>(arguments.jobs > 0 ? arguments.jobs : usual_jobs, work.count);
  std::map<std::size_t, TickingProcess> workers;
  std::size_t started = 0;
  while (!is_interrupted() && (started < work.count || !workers.empty())) {
    for (; workers.size() < jobs && started < work.count; ++started) {
      const int threads = arguments.threads > 0 ? arguments.threads : max(1, cores / static_cast<int>(jobs));
      workers.emplace(started, work.start(started, threads));
    }
    std::vector<pollfd> watched;
    watched.reserve(workers.size());
    for (const auto& [task, worker] : workers) watched.push_back({worker.descriptor(), POLLIN, 0});
    poll(watched.data(), watched.size(), 200);

    auto done = static_cast<double>(started - workers.size());
    for (auto at = workers.begin(); at != workers.end();) {
      auto& [task, worker] = *at;
      const std::optional<Ending> ending = worker.listen();
      done += ending ? 1 : worker.fraction_done();
      if (ending) work.finish(task, *ending, worker.result());
      at = ending ? workers.erase(at) : std::next(at);
    }
    progress(done);
  }
  for (auto& [task, worker] : workers) worker.stop();
}

Remarks::Remarks(const std::string& text) {
  constexpr std::string_view error_mark = "error: ";
  constexpr std::string_view warning_mark = "warning: ";
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (!error.empty()) {
      error += '\n' + line;
    } else if (line.starts_with(error_mark)) {
      error = line.substr(error_mark.size());
    } else if (line.starts_with(warning_mark)) {
      warnings.push_back(line.substr(warning_mark.size()));
    } else {
      notes.push_back(line);
    }
  }
}

std::string cause_of_failure(const Ending& ending, const Remarks& remarks) {
  if (ending.signal != 0) {
    return fmt::format("its process ended on signal {} ({}){}", ending.signal, strsignal(ending.signal),
                       ending.signal == SIGKILL ? ", as when memory runs out. Try fewer --jobs" : "");
  }
  return remarks.error.empty() ? fmt::format("its process ended with status {}", ending.status)
                               : remarks.error;
}

}  // namespace bough::app
