#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <typeinfo>

#include "core/backend.h"

namespace bough {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// Does the work, and adds the seconds that it took to `total`.
template <class Work>
void timed(double& total, const Work& work) {
  const Stopwatch watch;
  work();
  total += watch.seconds();
}

// While it lives, counts and times the kernels that its own thread runs or launches. It waits for the GPU
// after each, so it slows what it measures there.
class KernelTimer {
 public:
  struct Entry {
    std::int64_t launches = 0;
    double seconds = 0;
  };

  // Spans one launch. Without a timer it costs one test of a pointer.
  class Launch {
   public:
    Launch(Backend backend, const std::type_info& kernel) {
      if (active != nullptr) begin(backend, kernel);
    }
    ~Launch() {
      if (entry_ != nullptr) end();
    }
    Launch(const Launch&) = delete;
    Launch& operator=(const Launch&) = delete;

   private:
    void begin(Backend backend, const std::type_info& kernel);
    void end() noexcept;

    Backend backend_ = Backend::cpu;
    Entry* entry_ = nullptr;
    std::optional<Stopwatch> watch_;
  };

  KernelTimer() { active = this; }
  ~KernelTimer() { active = nullptr; }
  KernelTimer(const KernelTimer&) = delete;
  KernelTimer& operator=(const KernelTimer&) = delete;

  static bool is_active() { return active != nullptr; }

  // By the kernel's type, as it is written in the source.
  std::map<std::string, Entry> entries() const;

 private:
  static inline thread_local KernelTimer* active = nullptr;
  std::map<const std::type_info*, Entry> entries_;
};

}  // namespace bough
