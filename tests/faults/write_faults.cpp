// Preloaded into a program, it makes the Nth change to any file go wrong. WRITE_FAULT is "KIND N":
//   kill   SIGKILL, just before it
//   crash  the same, but the machine goes too: of the writes that it had yet to send, only some arrive
//   term   SIGTERM
//   once   that write fails
//   full   from then on, half of a write that would grow a file is made, and the rest fails
//   count  nothing, but the number of changes is printed at the end
// With LOCK_ERRNO every lock fails with that number, and with AS_NFS every file system says that it is NFS.

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <ranges>
#include <string>
#include <vector>

namespace {

template <class Function>
Function* original(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

// A client of NFS may hold a write until its file is synced or closed.
struct UnsentWrites {
  struct Write {
    int file;
    off_t offset;
    std::string before, after;
  };

  void add(int file, const void* bytes, size_t count, off_t offset) {
    if ((fcntl(file, F_GETFL) & O_DSYNC) != 0) return;
    std::string before(count, '\0');
    if (pread(file, before.data(), count, offset) < 0) std::abort();
    writes.push_back({file, offset, before, {static_cast<const char*>(bytes), count}});
  }

  void send(int file) {
    std::erase_if(writes, [&](const Write& one) { return one.file == file; });
  }

  void lose_some(long seed) const {
    const auto put = [](const Write& one, const std::string& bytes) {
      original<decltype(pwrite)>("pwrite")(one.file, bytes.data(), bytes.size(), one.offset);
    };
    for (const Write& one : std::views::reverse(writes)) put(one, one.before);
    std::mt19937 random(seed);
    for (const Write& one : writes) {
      if (random() % 2 == 0) put(one, one.after);
    }
  }

  std::vector<Write> writes;
} unsent;

struct Fault {
  Fault() = default;
  Fault(const Fault&) = delete;
  Fault& operator=(const Fault&) = delete;
  ~Fault() {
    if (is("count")) std::fprintf(stderr, "changes: %ld\n", changes.load());
  }

  bool is(const char* kind) const { return std::strncmp(setting, kind, std::strlen(kind)) == 0; }

  // Counts a change, and says whether it fails.
  bool strikes(bool needs_room) {
    const long change = ++changes;
    if (change == at && is("crash")) unsent.lose_some(at);
    if (change == at && (is("kill") || is("crash"))) raise(SIGKILL);
    if (change == at && is("term")) raise(SIGTERM);
    const bool fails = (change == at && is("once")) || (change >= at && needs_room && is("full"));
    if (fails) errno = is("once") ? EIO : ENOSPC;
    return fails;
  }

  const char* setting = std::getenv("WRITE_FAULT");
  long at = std::strtol(std::strchr(setting, ' '), nullptr, 10);
  std::atomic<long> changes = 0;
} fault;

// Negative for what is no plain file.
off_t size_of(int file) {
  struct stat status{};
  return file > STDERR_FILENO && fstat(file, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1;
}

bool lock_fails() {
  const char* number = std::getenv("LOCK_ERRNO");
  if (number != nullptr) errno = static_cast<int>(std::strtol(number, nullptr, 10));
  return number != nullptr;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
extern "C" {

ssize_t pwrite(int file, const void* bytes, size_t count, off_t offset) {
  const auto real = original<decltype(pwrite)>("pwrite");
  const off_t size = size_of(file);
  if (size < 0 || !fault.strikes(offset + static_cast<off_t>(count) > size)) {
    if (size >= 0 && fault.is("crash")) unsent.add(file, bytes, count, offset);
    return real(file, bytes, count, offset);
  }
  return fault.is("full") && fault.changes == fault.at && count > 1 ? real(file, bytes, count / 2, offset)
                                                                    : -1;
}

ssize_t pwrite64(int file, const void* bytes, size_t count, off_t offset) {
  return pwrite(file, bytes, count, offset);
}

ssize_t write(int file, const void* bytes, size_t count) {
  return size_of(file) >= 0 && fault.strikes(true) ? -1
                                                   : original<decltype(write)>("write")(file, bytes, count);
}

ssize_t writev(int file, const iovec* parts, int count) {
  return size_of(file) >= 0 && fault.strikes(true) ? -1
                                                   : original<decltype(writev)>("writev")(file, parts, count);
}

int rename(const char* from, const char* to) noexcept {
  return fault.strikes(false) ? -1 : original<int(const char*, const char*)>("rename")(from, to);
}

int fsync(int file) {
  unsent.send(file);
  return original<decltype(fsync)>("fsync")(file);
}

int close(int file) {
  unsent.send(file);
  return original<decltype(close)>("close")(file);
}

int fstatfs(int file, struct statfs* system) noexcept {
  const int status = original<int(int, struct statfs*)>("fstatfs")(file, system);
  if (std::getenv("AS_NFS") != nullptr) system->f_type = NFS_SUPER_MAGIC;
  return status;
}

int flock(int file, int operation) noexcept {
  return lock_fails() ? -1 : original<int(int, int)>("flock")(file, operation);
}

int fcntl(int file, int command, ...) {  // NOLINT(modernize-avoid-variadic-functions)
  va_list rest;
  va_start(rest, command);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  const bool is_lock = command == F_OFD_GETLK || command == F_OFD_SETLK || command == F_OFD_SETLKW;
  return is_lock && lock_fails() ? -1 : original<decltype(fcntl)>("fcntl")(file, command, argument);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
