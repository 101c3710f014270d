#pragma once

#include <optional>

#include "core/stopwatch.h"

namespace bough::app {

// A bar with the time left, on standard error if that is a terminal. It wipes itself when it ends.
class ProgressBar {
 public:
  explicit ProgressBar(bool wanted);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void show(double fraction);

 private:
  struct Point {
    double seconds, fraction;
  };

  std::optional<Point> start_;
  bool visible_;
  Stopwatch watch_;
  double next_drawing_ = 0;  // s
};

}  // namespace bough::app
