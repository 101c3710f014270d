#pragma once

#include <chrono>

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

}  // namespace bough
