#pragma once

// How far a statistic of one time series may be from that of an endless one. Each error is one standard
// deviation, and is empty for a series too short to tell.

#include <optional>
#include <span>
#include <vector>

namespace bough {

// A series is cut into so many equal stretches, which are taken as independent.
inline constexpr std::size_t sampling_batches = 8;

struct Estimate {
  double value = 0;
  std::optional<double> error;
};

// `control` is empty, or is a series that drives this one and whose endless mean is zero. What it explains is
// then no chance but for its own mean, which is known.
std::optional<double> error_of_mean(std::span<const double> series, std::span<const double> control = {});

// The greatest value, and how it would vary from one series of this length to the next.
Estimate peak_of(std::span<const double> series);

// Of sqrt(sum of `above` / sum of `below`), from each one's sum over each batch.
std::optional<double> error_of_root_ratio(std::span<const double, sampling_batches> above,
                                          std::span<const double, sampling_batches> below);

// Of two middle values, the greater.
std::optional<double> median_of(std::vector<double> values);

}  // namespace bough
