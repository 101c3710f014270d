#include "core/planes.h"

#include <algorithm>
#include <cmath>

namespace bough::cpu {

PlaneShares::PlaneShares(int planes, int threads) : seconds_(std::clamp(threads, 1, planes)) {
  borders_.assign(seconds_.size() + 1, planes);
  parts_.assign(seconds_.size(), 1.0 / this->threads());
  place_borders();
}

void PlaneShares::balance() {
  // Quick enough to follow a busy neighbour, yet one interrupted pass moves few planes out of their caches.
  constexpr double relaxation = 0.3;
  if (std::ranges::min(seconds_) <= 0) return;
  const auto pace = [&](int thread) { return (borders_[thread + 1] - borders_[thread]) / seconds_[thread]; };
  double total = 0;
  for (int thread = 0; thread < threads(); ++thread) total += pace(thread);
  for (int thread = 0; thread < threads(); ++thread)
    parts_[thread] += relaxation * (pace(thread) / total - parts_[thread]);
  std::ranges::fill(seconds_, 0);
  place_borders();
}

void PlaneShares::place_borders() {
  borders_.front() = 0;
  double below = 0;
  for (int thread = 1; thread < threads(); ++thread) {
    below += parts_[thread - 1];
    borders_[thread] = std::clamp(static_cast<int>(std::lround(below * planes())), borders_[thread - 1] + 1,
                                  planes() - (threads() - thread));
  }
}

}  // namespace bough::cpu
