#include "core/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

namespace bough {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  reading = Descriptor(ends[0]);
  writing = Descriptor(ends[1]);
}

Process::Process(std::vector<std::string> words, const Streams& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const std::array given{streams.input, streams.output, streams.errors};
  for (int stream = 0; stream < 3; ++stream) {
    if (given[stream] == Streams::nowhere) {
      posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    } else if (given[stream] != stream) {
      posix_spawn_file_actions_adddup2(&actions, given[stream], stream);
    }
  }
  const int failure =
      posix_spawnp(&id_, words[0].c_str(), &actions, nullptr, pointers_to(words).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw std::system_error(failure, std::generic_category(), words[0]);
}

Process::~Process() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  wait();
}

Ending Process::wait() {
  int status = 0;
  while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  id_ = 0;
  return WIFSIGNALED(status) ? Ending{0, WTERMSIG(status)} : Ending{WEXITSTATUS(status), 0};
}

Ending Process::stop() {
  kill(id_, SIGTERM);
  kill(id_, SIGCONT);
  return wait();
}

Transcript::Transcript() : file_(memfd_create("transcript", MFD_CLOEXEC)) {
  if (file_.number() < 0) throw std::system_error(errno, std::generic_category(), "memfd_create");
}

std::string Transcript::text() const {
  std::string text;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; (count = pread(descriptor(), block.data(), block.size(), std::ssize(text))) > 0;)
    text.append(block.data(), count);
  return text;
}

TickingProcess::TickingProcess(std::vector<std::string> words, int errors)
    : process_(std::move(words), {.output = pipe_.writing.number(), .errors = errors}) {
  pipe_.writing = Descriptor();
}

std::optional<Ending> TickingProcess::listen() {
  std::array<char, 4096> block{};
  for (pollfd watched{descriptor(), POLLIN, 0}; poll(&watched, 1, 0) > 0;) {
    const ssize_t count = read(descriptor(), block.data(), block.size());
    if (count == 0) return process_.wait();
    if (count < 0) break;
    output_.append(block.data(), count);
  }
  return std::nullopt;
}

std::size_t TickingProcess::ticks() const { return std::min(output_.find_first_not_of('.'), output_.size()); }

double TickingProcess::fraction_done() const { return std::min(static_cast<double>(ticks()) / 100, 1.0); }

Answer ask(std::vector<std::string> words, int errors) {
  Pipe pipe;
  Process process(std::move(words), {.output = pipe.writing.number(), .errors = errors});
  pipe.writing = Descriptor();
  std::string output;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; (count = read(pipe.reading.number(), block.data(), block.size())) != 0;) {
    if (count > 0) output.append(block.data(), count);
    if (count < 0 && errno != EINTR) break;
  }
  return {process.wait(), output};
}

void become(std::vector<std::string> words) {
  execvp(words[0].c_str(), pointers_to(words).data());
  throw std::system_error(errno, std::generic_category(), words[0]);
}

std::filesystem::path own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

}  // namespace bough
