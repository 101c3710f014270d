#include "sim/import/trees/tree_format.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <new>

#include "core/error.h"
#include "core/text.h"

namespace bough {
namespace {

void lower_limit(int resource, rlim_t most) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0) return;
  limit.rlim_cur = std::min(limit.rlim_cur, most);
  setrlimit(resource, &limit);
}

// The time is the processor's, so that a busy machine does not fail a sound file.
[[noreturn]] void run_as_copy(const std::function<void()>& work, unsigned seconds, std::size_t more_bytes) {
  close(STDERR_FILENO);
  lower_limit(RLIMIT_CORE, 0);
  lower_limit(RLIMIT_CPU, seconds);
  if (std::size_t pages = 0; std::ifstream("/proc/self/statm") >> pages)
    lower_limit(RLIMIT_AS, pages * sysconf(_SC_PAGESIZE) + more_bytes);
  // A library may catch the failure to allocate, and the real run would have no such limit.
  std::set_new_handler([] { _exit(1); });
  try {
    errno = 0;
    work();
  } catch (...) {
    _exit(errno == ENOMEM ? 1 : 0);
  }
  _exit(0);
}

TrialEnd try_with_retries(const std::function<void()>& work, unsigned seconds, std::size_t more_bytes,
                          int retries) {
  const pid_t copy = fork();
  if (copy < 0) return TrialEnd::survived;
  if (copy == 0) {
    // If another thread held a lock at the fork, the copy waits on it and uses no time of the processor's.
    std::signal(SIGALRM, SIG_DFL);
    alarm(3 * seconds);
    run_as_copy(work, seconds, more_bytes);
  }
  int status = 0;
  while (waitpid(copy, &status, 0) < 0) {
    if (errno != EINTR) return TrialEnd::survived;
  }
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  if (signal == SIGALRM && retries > 0) return try_with_retries(work, seconds, more_bytes, retries - 1);
  if (signal == SIGXCPU || signal == SIGALRM) return TrialEnd::timed_out;
  return status == 0 ? TrialEnd::survived : TrialEnd::crashed;
}

}  // namespace

TreeSource::TreeSource(std::filesystem::path file, ImportOptions options)
    : file_(std::move(file)), options_(std::move(options)), bytes_(read_bytes(file_, most_tree_file_bytes)) {}

std::string_view TreeSource::text() {
  if (!text_) text_ = as_text(file_, bytes_);
  return *text_;
}

std::string TreeSource::fault(std::string_view cause) const {
  return fmt::format("{}: {}", file_.string(), cause);
}

void TreeSource::refuse(std::string_view cause) const { throw InputError(fault(cause)); }

void TreeSource::require_within_limit(std::size_t cylinders) const {
  if (cylinders > most_cylinders)
    refuse(fmt::format("it holds more than the limit of {} cylinders; split or thin it", most_cylinders));
}

TrialEnd try_in_a_copy(const std::function<void()>& work, unsigned seconds, std::size_t more_bytes) {
  return try_with_retries(work, seconds, more_bytes, 2);
}

void require_survivable(const TreeSource& source, const std::function<void()>& read) {
  constexpr std::size_t most_memory = std::size_t{6} << 30U;
  const auto seconds = static_cast<unsigned>(20 + source.bytes().size() / 500'000);
  const TrialEnd end = try_in_a_copy(read, seconds, most_memory);
  if (end == TrialEnd::crashed)
    source.refuse("it is damaged, too large, or has objects nested thousands deep; export it again");
  if (end == TrialEnd::timed_out)
    source.refuse(
        fmt::format("it could not be read in {} s, and is likely damaged; export it again", seconds));
}

}  // namespace bough
