#pragma once

// Work that Bough gives to copies of itself, so that no crash takes other work with it.

#include "app/common/common.h"
#include "core/process.h"

namespace bough::app {

// The command as NAME-task, which only Bough calls. It ends with its parent, and its progress is a
// TickingProcess's.
Command as_task(Command command);

// As choose_backend(), but in a process of its own. Trying a GPU leaves a CUDA context, which holds some of
// its memory, and in exclusive mode keeps every task out.
Backend choose_backend_for_tasks(const Arguments& arguments);

struct Workload {
  std::size_t count = 0;
  // Each is given a task's number.
  std::function<TickingProcess(std::size_t, int threads)> start;
  std::function<void(std::size_t, const Ending&, const std::string& result)> finish;
};

// As many at once as --jobs and --threads allow. `progress` is told how many are done. After Ctrl-C or
// SIGTERM it stops those that are running, and returns.
void run_side_by_side(const Workload& work, const Arguments& arguments, Backend backend,
                      const std::function<void(double)>& progress);

// What a task said on standard error.
struct Remarks {
  explicit Remarks(const std::string& text = "");

  std::vector<std::string> notes, warnings;
  std::string error;
};

// For a task that did not succeed.
std::string cause_of_failure(const Ending& ending, const Remarks& remarks = Remarks());

}  // namespace bough::app
