#include "app/common/launch.h"

#include <fmt/core.h>

#include "core/cpu.h"
#include "core/mpi.h"
#include "sim/config/named_files.h"
#include "sim/run/following.h"

namespace bough::app {

Option alone_option() {
  return {"--alone", &Arguments::alone, "Do not join the other ranks that mpirun or srun has started"};
}

Launch::Launch(const Arguments& arguments) : arguments_(arguments) {
  if (arguments.alone) return;
  if (mpi::are_tasks_apart())
    warn("Slurm has started several tasks without MPI, so each runs alone. `srun --mpi=pmix` joins them");
  if (const int launched = mpi::ranks_led(); launched > 1) {
    note(arguments,
         fmt::format(
             "Joining {} ranks by MPI. If some run another program, or have run Bough already, give --alone",
             launched));
  }
  network_ = mpi::join(full_path(arguments.output).string(), is_interrupted);
  if (arguments.threads > 0) cpu::set_thread_count(arguments.threads);
}

Launch::~Launch() {
  if (ranks().is_first()) lead(ranks(), Order::quit, [] {});
}

Exit Launch::follow(const std::function<std::string(const Arguments&)>& read,
                    const std::function<void()>& work) const {
  Arguments quiet = arguments_;
  quiet.quiet = true;
  RankInputs inputs;
  try {
    inputs.identity = read(quiet);
  } catch (const std::exception& error) {
    inputs.failure = error.what();
  }
  if (compare_inputs(ranks(), inputs)) work();
  return Exit::done;
}

}  // namespace bough::app
