#pragma once

// The ranks that mpirun or srun has started. Only the program links this, and only mpi.cpp knows MPI.

#include <functional>
#include <memory>

#include "core/ranks.h"

namespace bough::mpi {

// Joins the ranks that name the same `job`, and takes this one's share of its machine's cores and GPUs. Null
// if no launcher has started several. `is_interrupted` says whether a signal has asked the job to end. Throws
// an InputError in a build without MPI.
std::unique_ptr<Network> join(const std::string& job, std::function<bool()> is_interrupted);

// How many a launcher has started, if this is the first of them; or else zero. It needs no joining.
int ranks_led();

// Whether Slurm has started several tasks that MPI cannot join.
bool are_tasks_apart();

}  // namespace bough::mpi
