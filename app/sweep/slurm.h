#pragma once

// A sweep's tasks as Slurm job arrays.

#include "app/sweep/folder.h"

namespace bough::app::slurm {

// Those of a folder's last submission that are still queued or running.
std::vector<std::string> active_jobs(const std::filesystem::path& folder);

// Throws an InputError if there is no Slurm to submit to.
void require_available();

struct Submitted {
  std::vector<std::string> jobs;
  std::size_t deferred = 0;  // tasks
};

// The fits, then the runs, as far as Slurm's limits allow. A last job submits the rest in the same way, or
// else writes the summary. If Slurm refuses a job for any other reason, all are cancelled.
Submitted submit(const SweepFolder& folder, const SweepFolder::Due& due, const Arguments& arguments);
// The work of that last job. If it fails, the tasks that are left get the cause.
bool submit_more(const SweepFolder& folder, std::size_t first, const Arguments& arguments);

void wait_for(const SweepFolder& folder, const SweepFolder::Due& due, const Arguments& arguments);

}  // namespace bough::app::slurm
