#include "core/sampling.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/vec3.h"

namespace bough {
namespace {

constexpr std::size_t fewest_samples = 4 * sampling_batches;

double sum_of(std::span<const double> values) { return std::reduce(values.begin(), values.end()); }
double mean_of(std::span<const double> values) { return sum_of(values) / static_cast<double>(values.size()); }

using BatchMeans = std::array<double, sampling_batches>;

BatchMeans batch_means(std::span<const double> series) {
  BatchMeans means{};
  for (std::size_t n = 0; n < sampling_batches; ++n) {
    const std::size_t first = n * series.size() / sampling_batches;
    means[n] = mean_of(series.subspan(first, (n + 1) * series.size() / sampling_batches - first));
  }
  return means;
}

}  // namespace

// Batch means, with a regression on the control's.
std::optional<double> error_of_mean(std::span<const double> series, std::span<const double> control) {
  if (series.size() < fewest_samples) return std::nullopt;
  const BatchMeans y = batch_means(series);
  const BatchMeans x = control.empty() ? BatchMeans{} : batch_means(control);
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (std::size_t n = 0; n < sampling_batches; ++n) {
    xx += square(x[n] - mean_of(x));
    xy += (x[n] - mean_of(x)) * (y[n] - mean_of(y));
    yy += square(y[n] - mean_of(y));
  }
  const double slope = xx > 0 ? xy / xx : 0;
  const double freedom = sampling_batches - (xx > 0 ? 2.0 : 1.0);
  return std::sqrt(max(yy - slope * xy, 0.0) / (freedom * sampling_batches) + square(slope * mean_of(x)));
}

// The greatest of many swings has Gumbel's distribution. For a nearly normal series its scale is the
// deviation over the number of deviations by which the peak passes the mean.
Estimate peak_of(std::span<const double> series) {
  const double peak = series.empty() ? 0 : std::ranges::max(series);
  if (series.size() < fewest_samples) return {peak};
  const double mean = mean_of(series);
  double variance = 0;
  for (const double value : series) variance += square(value - mean) / static_cast<double>(series.size());
  return {peak, variance > 0 ? pi / std::sqrt(6) * variance / max(peak - mean, std::sqrt(variance)) : 0};
}

// By the jackknife.
std::optional<double> error_of_root_ratio(std::span<const double, sampling_batches> above,
                                          std::span<const double, sampling_batches> below) {
  BatchMeans without{};
  for (std::size_t n = 0; n < sampling_batches; ++n) {
    if (!(below[n] > 0)) return std::nullopt;
    without[n] = std::sqrt(max(sum_of(above) - above[n], 0.0) / (sum_of(below) - below[n]));
  }
  double spread = 0;
  for (const double value : without) spread += square(value - mean_of(without));
  return std::sqrt(spread * (sampling_batches - 1) / sampling_batches);
}

std::optional<double> median_of(std::vector<double> values) {
  if (values.empty()) return std::nullopt;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace bough
