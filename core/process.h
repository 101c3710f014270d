#pragma once

// Other programs. No shell reads their words.

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace bough {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  ~Descriptor();
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }

  int number() const { return number_; }

 private:
  int number_;
};

struct Pipe {
  Pipe();
  Descriptor reading, writing;
};

// Descriptors for a program's standard streams; `nowhere` is /dev/null.
struct Streams {
  static constexpr int nowhere = -1;
  int input = nowhere, output = nowhere, errors = 2;
};

struct Ending {
  int status = 0, signal = 0;

  bool is_success() const { return status == 0 && signal == 0; }
};

class Process {
 public:
  // Looks for the first word on the PATH. Throws a std::system_error if it cannot be started.
  Process(std::vector<std::string> words, const Streams& streams);
  // Kills it, unless it has been waited for.
  ~Process();
  Process(Process&& other) noexcept : id_(std::exchange(other.id_, 0)) {}
  Process& operator=(Process&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }

  Ending wait();
  // Asks it to end, as a scheduler would, and waits for that.
  Ending stop();

 private:
  int id_ = 0;
};

// A file in memory, to take what a program prints.
class Transcript {
 public:
  Transcript();

  int descriptor() const { return file_.number(); }
  std::string text() const;

 private:
  Descriptor file_;
};

// A program that prints a dot for each hundredth of its work, and then any result.
class TickingProcess {
 public:
  // Throws as a Process does.
  TickingProcess(std::vector<std::string> words, int errors);

  // For poll().
  int descriptor() const { return pipe_.reading.number(); }
  // Takes what it has printed, without waiting. Returns how it ended, if it has; call it no more after that.
  std::optional<Ending> listen();
  Ending stop() { return process_.stop(); }

  double fraction_done() const;
  std::string result() const { return output_.substr(ticks()); }

 private:
  std::size_t ticks() const;

  Pipe pipe_;
  Process process_;
  std::string output_;
};

struct Answer {
  Ending ending;
  std::string output;
};
// Runs a program to its end. Throws as a Process does.
Answer ask(std::vector<std::string> words, int errors = 2);

// Returns only by throwing a std::system_error.
[[noreturn]] void become(std::vector<std::string> words);

std::filesystem::path own_program();

}  // namespace bough
