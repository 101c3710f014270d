#include "bake/files/whole_folder.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

#include "core/error.h"
#include "sim/record/output.h"

namespace bough {
namespace {

namespace fs = std::filesystem;

bool is_among(const fs::path& file, std::span<const fs::path> inputs) {
  std::error_code ignored;
  return std::ranges::any_of(inputs,
                             [&](const fs::path& input) { return fs::equivalent(input, file, ignored); });
}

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

// Moves files through a hidden folder. Unless it is kept, all is put back. Ctrl-C waits for it.
class Staging {
 public:
  explicit Staging(const fs::path& folder) {
    fs::path nearest = fs::absolute(folder);
    while (!fs::exists(nearest)) nearest = nearest.parent_path();
    path_ = nearest / fmt::format(".bake-{}.partial", getpid());
  }
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  ~Staging() {
    std::error_code failure;
    bool is_restored = true;
    for (; !moves_.empty(); moves_.pop_back()) {
      fs::rename(moves_.back().second, moves_.back().first, failure);
      is_restored = is_restored && !failure;
    }
    if (is_restored) fs::remove_all(path_, failure);
  }

  const fs::path& path() const { return path_; }
  void move(const fs::path& from, const fs::path& to) {
    fs::create_directories(to.parent_path());
    fs::rename(from, to);
    moves_.emplace_back(from, to);
  }
  void keep() { moves_.clear(); }

 private:
  HeldSignals signals_;
  fs::path path_;
  std::vector<std::pair<fs::path, fs::path>> moves_;
};

}  // namespace

void write_together(const fs::path& folder, const FileSet& files, bool replace,
                    std::span<const std::string> outdated, std::span<const fs::path> inputs) {
  std::vector<std::string> leaving(outdated.begin(), outdated.end());
  for (const auto& [name, bytes] : files) {
    if (is_among(folder / name, inputs))
      throw InputError((folder / name).string() +
                       ": this is an input. Choose another folder, or another bake.name");
    require_writable(folder / name, replace);
    leaving.push_back(name);
  }
  Staging staging(folder);
  for (const auto& [name, bytes] : files) {
    try {
      write_output(staging.path() / "new" / name, false, {}, bytes);
    } catch (const RunError& error) {
      const std::string_view cause = error.what();
      throw RunError(fmt::format("{}{}. Nothing was changed", (folder / name).string(),
                                 cause.substr(cause.rfind(": it could"))));
    }
  }
  if (!fs::exists(folder)) {
    const fs::path whole = (fs::absolute(folder) / "").lexically_normal().parent_path();
    staging.move(staging.path() / "new", whole);
    return staging.keep();
  }
  for (const std::string& name : leaving) {
    if (fs::is_regular_file(folder / name) && !is_among(folder / name, inputs))
      staging.move(folder / name, staging.path() / "old" / name);
  }
  for (const auto& [name, bytes] : files) staging.move(staging.path() / "new" / name, folder / name);
  staging.keep();
}

}  // namespace bough
