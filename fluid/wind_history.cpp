#include "fluid/wind_history.h"

#include <algorithm>
#include <stdexcept>

namespace bough {

WindHistory::WindHistory(std::vector<double> times, std::vector<Vec3> velocities)
    : times_(std::move(times)), velocities_(std::move(velocities)) {
  if (times_.empty() || times_.size() != velocities_.size() || !std::ranges::is_sorted(times_))
    throw std::invalid_argument("a wind's history needs one velocity at each of some rising times");
  for (const Vec3& velocity : velocities_) peak_speed_ = max(peak_speed_, norm(velocity));
}

WindHistory WindHistory::ramp(double from, double to, double start, double duration) {
  return {{start, start + duration}, {{from, 0, 0}, {to, 0, 0}}};
}

// It is over just before `start`, so that a frame at that time has the new wind however the time is rounded.
WindHistory WindHistory::step(double from, double to, double start) {
  constexpr double instant = 1e-7;  // s
  return ramp(from, to, start - 2 * instant, instant);
}

WindHistory WindHistory::gust(double from, double peak, double start, double duration) {
  constexpr int pieces = 2048;  // which stray from the cosine by under a millionth of the gust
  std::vector<double> times(pieces + 1);
  std::vector<Vec3> velocities(pieces + 1);
  for (int n = 0; n <= pieces; ++n) {
    times[n] = start + duration * n / pieces;
    velocities[n].x = from + (peak - from) * (1 - std::cos(2 * pi * n / pieces)) / 2;
  }
  return {std::move(times), std::move(velocities)};
}

WindHistory WindHistory::plus(const WindHistory& other) const {
  std::vector<double> times;
  std::ranges::set_union(times_, other.times_, std::back_inserter(times));
  std::vector<Vec3> velocities(times.size());
  std::ranges::transform(times, velocities.begin(), [&](double time) { return at(time) + other.at(time); });
  return {std::move(times), std::move(velocities)};
}

Vec3 WindHistory::at(double time) const {
  const auto after = std::ranges::upper_bound(times_, time) - times_.begin();
  if (after == 0) return velocities_.front();
  if (after == std::ssize(times_)) return velocities_.back();
  const double part = (time - times_[after - 1]) / (times_[after] - times_[after - 1]);
  return velocities_[after - 1] + part * (velocities_[after] - velocities_[after - 1]);
}

Vec3 WindHistory::horizontal_at(double time) const {
  const Vec3 velocity = at(time);
  return {velocity.x, velocity.y, 0};
}

double WindHistory::largest_change(double start, double end) const {
  const Vec3 first = at(start);
  const auto change_to = [&](const Vec3& other) {
    return std::abs(other.x - first.x) + std::abs(other.y - first.y);
  };
  double largest = change_to(at(end));
  for (auto time = std::ranges::upper_bound(times_, start); time != times_.end() && *time < end; ++time)
    largest = max(largest, change_to(velocities_[time - times_.begin()]));
  return largest;
}

}  // namespace bough
