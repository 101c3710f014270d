// The lock is on a file of its own, since a run replaces its output, and HDF5 locks that for its own ends.

#include "sim/record/output_claim.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <mutex>
#include <vector>

#include "core/checksum.h"
#include "core/error.h"
#include "core/text.h"

namespace bough {
namespace {

namespace fs = std::filesystem;

// A lock for each of two bytes, so that a writer is refused only by a writer, and waits for one who clears
// up.
constexpr off_t output_byte = 0;
constexpr off_t draft_byte = 1;
constexpr const char* finished_name = "finished";

bool lock_byte(const Descriptor& file, off_t byte, int command) {
  struct flock range{.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
  return fcntl(file.number(), command, &range) == 0;
}

// What a lock file holds. On some clusters a lock binds only its own machine, so no other may trust its
// absence.
std::string lock_mark() {
  utsname machine{};
  uname(&machine);
  return fmt::format("Bough on {}\n", machine.nodename);
}

// Where there are no locks, a holder shows that it lives by touching the lock file.
constexpr std::chrono::milliseconds heartbeat{500};

std::jthread start_heartbeat(const Descriptor& lock) {
  return std::jthread([file = lock.number()](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock held(mutex);
    for (std::condition_variable_any pause; !stop.stop_requested();) {
      futimens(file, nullptr);
      pause.wait_for(held, stop, heartbeat, [] { return false; });
    }
  });
}

// NFS asks its server afresh only when a file is opened.
std::optional<std::pair<time_t, long>> last_heartbeat(const fs::path& lock_file) {
  const Descriptor file(open(lock_file.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (file.number() < 0 || fstat(file.number(), &status) != 0) return std::nullopt;
  return std::pair(status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

// It watches for a change, since the machines' clocks may differ by far more than a beat.
bool has_living_holder(const fs::path& lock_file) {
  constexpr time_t long_dead = 600;  // s
  constexpr int beats_watched = 10;
  const auto first = last_heartbeat(lock_file);
  if (!first || std::time(nullptr) - first->first > long_dead) return false;
  const std::string mark = lock_mark();
  if (const std::string text = first_bytes(lock_file, mark.size() + 16); text.starts_with(mark)) {
    const auto holder = static_cast<pid_t>(std::strtol(text.substr(mark.size()).c_str(), nullptr, 10));
    if (holder > 0) return kill(holder, 0) == 0 || errno == EPERM;
  }
  for (int beat = 0; beat < beats_watched; ++beat) {
    std::this_thread::sleep_for(heartbeat);
    if (const auto now = last_heartbeat(lock_file); now != first) return now.has_value();
  }
  return false;
}

fs::path hidden_beside(const fs::path& output, std::string_view ending) {
  return output.parent_path() / fmt::format(".{}.{}", output.filename().string(), ending);
}

[[noreturn]] void refuse_as_taken(const fs::path& output) {
  throw InputError(output.string() + ": another run is writing it. Wait for that, or choose another name");
}

bool is_still_at(const Descriptor& file, const fs::path& path) {
  struct stat held{};
  struct stat named{};
  return fstat(file.number(), &held) == 0 && stat(path.c_str(), &named) == 0 && held.st_ino == named.st_ino;
}

bool is_own(const fs::path& file) {
  struct stat status{};
  return lstat(file.c_str(), &status) == 0 && status.st_uid == geteuid();
}

std::error_code clear(const fs::path& draft) {
  std::error_code failure;
  const fs::path finished = draft / finished_name;
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator at(finished, failure), end; at != end; at.increment(failure)) {
    if (at->is_regular_file(failure)) files.push_back(at->path());
  }
  for (const fs::path& file : files) {
    fs::rename(file, draft.parent_path() / file.lexically_relative(finished), failure);
    if (failure) return failure;
  }
  fs::remove_all(draft, failure);
  return failure;
}

// The lock file stays for as long as its draft does, so that a later process tries again.
void give_up(const fs::path& lock_file) {
  if (std::error_code failure = clear(fs::path(lock_file).replace_extension("partial")); !failure)
    fs::remove(lock_file, failure);
}

namespace fs = std::filesystem;

// Signals that would end the program wait while it lives. Blocking them would not do, since they would go to
// one of the solver's threads instead.
class HeldSignals {
 public:
  HeldSignals() {
    waiting = 0;
    struct sigaction noting{};
    noting.sa_handler = [](int number) { waiting |= 1U << number; };
    noting.sa_flags = SA_RESTART;
    for (std::size_t n = 0; n < numbers.size(); ++n) sigaction(numbers[n], &noting, &earlier_[n]);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() {
    for (std::size_t n = 0; n < numbers.size(); ++n) sigaction(numbers[n], &earlier_[n], nullptr);
    for (const int number : numbers) {
      if ((waiting & (1U << number)) != 0) std::raise(number);
    }
  }

 private:
  static constexpr std::array numbers{SIGINT, SIGTERM, SIGHUP, SIGXFSZ};
  static inline std::atomic<unsigned> waiting = 0;  // a bit for each number

  std::array<struct sigaction, numbers.size()> earlier_{};
};

// Those that it had to make go again, if they are left empty.
class NewFolders {
 public:
  NewFolders() = default;
  NewFolders(const NewFolders&) = delete;
  NewFolders& operator=(const NewFolders&) = delete;
  ~NewFolders() {
    for (; !made_.empty(); made_.pop_back()) rmdir(made_.back().c_str());
  }

  void make(const fs::path& folder) {
    fs::path path;
    for (const fs::path& part : folder) {
      path /= part;
      std::error_code failure;
      if (fs::create_directory(path, failure)) made_.push_back(path);
      if (failure)
        throw RunError(fmt::format("{}: it could not be made: {}", path.string(), failure.message()));
    }
  }

 private:
  std::vector<fs::path> made_;
};

// None that lies outside the folder or is an input, whatever the list says.
FileChecksums earlier_files_in(const FolderOutput& output) {
  FileChecksums files = output.earlier;
  std::erase_if(files, [&](const auto& entry) {
    const fs::path name = fs::path(entry.first).lexically_normal();
    const fs::path file = output.folder.path / name;
    return name.is_absolute() || !fs::is_regular_file(file) || *name.begin() == ".." ||
           output.folder.inputs.has(file);
  });
  return files;
}

}  // namespace

fs::path past_link(const fs::path& output) {
  std::error_code dangling;
  const fs::path file = fs::is_symlink(output, dangling) ? fs::canonical(output, dangling) : output;
  return dangling ? output : file;
}

OutputClaim::OutputClaim(const fs::path& output)
    : lock_file_(hidden_beside(output, "lock")), draft_(hidden_beside(output, "partial")) {
  const fs::path folder = fs::absolute(output).parent_path();
  std::error_code failure;
  fs::create_directories(folder, failure);
  clear_abandoned_drafts(folder);
  bool is_locked = false;
  // The last holder may remove the file between its opening and its locking.
  while (!is_still_at(lock_, lock_file_)) {
    lock_ = Descriptor(open(lock_file_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    const bool is_new = lock_.number() >= 0;
    if (!is_new) lock_ = Descriptor(open(lock_file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    if (lock_.number() < 0) {
      throw RunError(fmt::format("{}: it cannot be written: {}", output.string(),
                                 failure ? failure.message() : std::strerror(errno)));
    }
    is_locked = lock_byte(lock_, output_byte, F_OFD_SETLK);
    if (!is_locked && (errno == EAGAIN || errno == EACCES || (!is_new && has_living_holder(lock_file_))))
      refuse_as_taken(output);
    lock_byte(lock_, draft_byte, F_OFD_SETLKW);
  }
  if (!is_locked) heartbeat_ = start_heartbeat(lock_);
  // If the disk is full, the output's own writes will say so.
  const std::string mark = fmt::format("{}{}\n", lock_mark(), getpid());
  [[maybe_unused]] const ssize_t written = write(lock_.number(), mark.data(), mark.size());
  clear_draft();
}

OutputClaim::~OutputClaim() { give_up(lock_file_); }

fs::path OutputClaim::finished_files() const { return draft_ / finished_name; }

void OutputClaim::clear_draft() const {
  if (const std::error_code failure = clear(draft_)) {
    throw RunError(
        fmt::format("{}: it could not be put away: {}. The next command that writes there tries again",
                    draft_.string(), failure.message()));
  }
}

void OutputClaim::clear_abandoned_drafts(const fs::path& folder) {
  const std::string mark = lock_mark();
  std::error_code ignored;
  for (fs::directory_iterator at(folder, ignored), end; at != end; at.increment(ignored)) {
    const fs::path& file = at->path();
    if (file.extension() != ".lock" || !is_own(file) || first_bytes(file, mark.size()) != mark) continue;
    const Descriptor lock(open(file.c_str(), O_RDWR | O_CLOEXEC));
    if (lock_byte(lock, draft_byte, F_OFD_SETLK) && is_still_at(lock, file)) give_up(file);
  }
}

bool OutputClaim::is_held(const fs::path& output) {
  const fs::path lock_file = hidden_beside(past_link(output), "lock");
  const Descriptor file(open(lock_file.c_str(), O_RDONLY | O_CLOEXEC));
  struct flock range{.l_type = F_RDLCK, .l_start = output_byte, .l_len = 1};
  return fcntl(file.number(), F_OFD_GETLK, &range) == 0 ? range.l_type != F_UNLCK
                                                        : has_living_holder(lock_file);
}

void OutputClaim::refuse_if_held(const fs::path& output) {
  if (is_held(output)) refuse_as_taken(output);
}

void require_writable(const FolderOutput& output, const std::string& name) {
  const auto& [folder, replace, inputs] = output.folder;
  std::error_code ignored;
  if (fs::exists(folder, ignored) && !fs::is_directory(folder, ignored))
    throw InputError(
        fmt::format("{}: a {}'s output is a folder, and this is a file", folder.string(), output.kind));
  const fs::path file = folder / name;
  if (inputs.has(file)) throw InputError(file.string() + ": this is an input. Choose another folder");
  if (fs::exists(fs::symlink_status(file, ignored)) && !output.earlier.contains(name)) {
    throw InputError(
        fmt::format("{}: no earlier {} wrote it, so it is not replaced. Choose another folder, or move it",
                    file.string(), output.kind));
  }
  require_writable(Output{file, replace});
}

std::vector<std::string> write_together(const FolderOutput& output, const FileSet& files,
                                        const Approval& approve) {
  const fs::path& folder = output.folder.path;
  for (const auto& [name, bytes] : files) require_writable(output, name);
  const HeldSignals signals;
  NewFolders folders;
  folders.make(folder);
  const OutputClaim claim(folder / (output.kind + ".json"));
  const fs::path drafts = claim.draft() / "new";
  const FileChecksums earlier = earlier_files_in(output);
  for (const auto& [name, bytes] : files) {
    try {
      for (const fs::path& file : {folder / name, drafts / name}) folders.make(file.parent_path());
      write_bytes(drafts / name, bytes);
      if (!earlier.empty()) wait_for_disk(drafts / name);
    } catch (const RunError& error) {
      fail_as_output(error, drafts / name, folder / name, ". Nothing was changed");
    }
  }
  if (approve) approve(drafts);

  std::vector<std::string> kept;
  for (const auto& [name, checksum] : earlier) {
    if (checksum.empty() || checksum == sha256_of(folder / name)) continue;
    kept.push_back(fmt::format("{} had been changed since the last {}, so it is kept as {}",
                               (folder / name).string(), output.kind,
                               keep_as_superseded(folder / name).string()));
  }
  if (std::rename(drafts.c_str(), claim.finished_files().c_str()) != 0) fail_to_write(folder);
  for (const auto& [name, checksum] : earlier) {
    if (!files.contains(name)) fs::remove(folder / name);
  }
  claim.clear_draft();
  return kept;
}

}  // namespace bough
