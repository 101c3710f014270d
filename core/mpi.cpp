#include "core/mpi.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <thread>
#include <utility>

#include "core/cpu.h"
#include "core/cuda.h"
#include "core/timers.h"

#ifdef BOUGH_HAS_MPI
#include <mpi.h>
#endif

namespace bough::mpi {
namespace {

// Open MPI's mpirun, MPICH's or Slurm's PMI-2, and Slurm's PMIx, which gives no count of its own.
int launched_ranks() {
  const int counted =
      std::max(cpu::count_in_variable("OMPI_COMM_WORLD_SIZE"), cpu::count_in_variable("PMI_SIZE"));
  if (counted > 0 || std::getenv("PMIX_RANK") == nullptr) return counted;
  return cpu::count_in_variable("SLURM_STEP_NUM_TASKS");
}

#ifdef BOUGH_HAS_MPI

int size_of(MPI_Comm group) {
  int size = 0;
  MPI_Comm_size(group, &size);
  return size;
}

int rank_in(MPI_Comm group) {
  int rank = 0;
  MPI_Comm_rank(group, &rank);
  return rank;
}

template <class T>
std::vector<T> gathered(MPI_Comm group, const T& own) {
  std::vector<T> all(size_of(group));
  MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, group);
  return all;
}

// Returns the ranks that are there.
int share_machine() {
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);
  const std::vector<cpu_set_t> all = gathered(machine, own);
  cpu::share_cores_among(static_cast<int>(std::ranges::count_if(all, [&](cpu_set_t other) {
    CPU_AND(&other, &other, &own);
    return CPU_COUNT(&other) > 0;
  })));
  cuda::prefer_device(rank_in(machine));
  MPI_Comm_free(&machine);
  return static_cast<int>(all.size());
}

class MpiNetwork final : public Network {
 public:
  MpiNetwork(MPI_Comm group, int ranks_on_machine, std::function<bool()> is_interrupted)
      : Network({rank_in(group), size_of(group), std::min(ranks_on_machine, size_of(group))}),
        group_(group),
        is_interrupted_(std::move(is_interrupted)) {}

  void exchange(std::span<const Outgoing> outgoing, std::span<const Incoming> incoming) override {
    for (const Incoming& message : incoming) post(MPI_Irecv, message);
    for (const Outgoing& message : outgoing) post(MPI_Isend, message);
    wait();
  }

  void all_gather(std::span<const std::byte> own, std::span<std::byte> all) override {
    const auto bytes = static_cast<int>(own.size());
    MPI_Iallgather(own.data(), bytes, MPI_BYTE, all.data(), bytes, MPI_BYTE, group_,
                   &requests_.emplace_back());
    wait();
  }

  [[noreturn]] void abort(const std::string& cause) override {
    fmt::print(stderr, "error: rank {}: {}\n", place.rank, cause);
    MPI_Abort(group_, 1);
    std::_Exit(1);
  }

 private:
  template <class Message>
  void post(const auto& start, const Message& message) {
    constexpr std::size_t longest = 1 << 30;  // bytes, since MPI counts in an int
    for (std::size_t first = 0; first < message.bytes.size(); first += longest) {
      start(&message.bytes[first], static_cast<int>(std::min(longest, message.bytes.size() - first)),
            MPI_BYTE, message.rank, 0, group_, &requests_.emplace_back());
    }
  }

  // MPI's own wait would keep a core busy for as long as the first rank writes, or shares that core.
  void wait() {
    constexpr double longest_spin = 50e-6;  // s
    constexpr double longest_poll = 20e-3;  // s
    int is_done = 0;
    for (const Stopwatch watch; is_done == 0;) {
      MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &is_done, MPI_STATUSES_IGNORE);
      if (is_done != 0 || watch.seconds() < longest_spin) continue;
      std::this_thread::yield();
      if (watch.seconds() < longest_poll) continue;
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      warn_if_deserted(watch.seconds());
    }
    requests_.clear();
  }

  // A launcher that has lost a rank signals the rest, and kills them a second or more later.
  void warn_if_deserted(double waited) {
    constexpr double patience = 0.5;  // s
    if (place.rank != 0 || waited < patience || !is_interrupted_() || std::exchange(has_warned_, true))
      return;
    fmt::print(
        stderr,
        "warning: the job is being ended, and a rank does not answer: it may have died. What a run has "
        "recorded is safe, and --resume goes on from its last checkpoint\n");
  }

  MPI_Comm group_;
  std::function<bool()> is_interrupted_;
  std::vector<MPI_Request> requests_;
  bool has_warned_ = false;
};

#endif

}  // namespace

std::unique_ptr<Network> join([[maybe_unused]] const std::string& job,
                              [[maybe_unused]] std::function<bool()> is_interrupted) {
  const int launched = launched_ranks();
  if (launched < 2) return nullptr;
#ifdef BOUGH_HAS_MPI
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  // It may wait for ever in a job that is being ended, so all is said first.
  std::atexit([] { MPI_Finalize(); });
  if (size_of(MPI_COMM_WORLD) == 1) {
    throw InputError(fmt::format(
        "{} ranks were started, but not by a launcher that suits this build's MPI. Use its own mpirun",
        launched));
  }
  const int ranks_on_machine = share_machine();
  const std::size_t own = std::hash<std::string>{}(job);
  const std::vector<std::size_t> jobs = gathered(MPI_COMM_WORLD, own);
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, static_cast<int>(std::ranges::find(jobs, own) - jobs.begin()), 0, &group);
  return std::make_unique<MpiNetwork>(group, ranks_on_machine, std::move(is_interrupted));
#else
  throw InputError(fmt::format(
      "{} ranks were started, but this build has no MPI. Install MPI and build again, or give --alone",
      launched));
#endif
}

int ranks_led() {
  const bool is_first =
      std::ranges::all_of(std::array{"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"},
                          [](const char* name) { return cpu::count_in_variable(name) == 0; });
  return is_first ? launched_ranks() : 0;
}

bool are_tasks_apart() { return launched_ranks() == 0 && cpu::count_in_variable("SLURM_STEP_NUM_TASKS") > 1; }

}  // namespace bough::mpi
