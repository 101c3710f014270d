#include "sim/run/wind_climate.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/error.h"

namespace bough {
namespace {

constexpr double year = 365.25 * 86400;  // s
// Of ten-minute means, as in the European Wind Turbine Standards II.
constexpr double independent_means_in_year = 23'037;
constexpr std::size_t fewest_means = 48;

struct MeanWind {
  double speed, heading_deg;
};

std::vector<MeanWind> means_of(const MeasuredWind& record, double averaging) {
  std::vector<MeanWind> means;
  for (std::size_t first = 0, end = 0; first < record.times.size(); first = end) {
    Vec3 sum;
    double speeds = 0;
    for (; end < record.times.size() && record.times[end] < record.times[first] + 0.999 * averaging; ++end) {
      sum += record.velocities[end];
      speeds += std::hypot(record.velocities[end].x, record.velocities[end].y);
    }
    means.push_back({speeds / static_cast<double>(end - first), std::atan2(sum.y, sum.x) * 180 / pi});
  }
  return means;
}

// The distribution with the same mean and mean cube, which weighs strong winds most.
WindSector weibull_of(std::span<const double> speeds) {
  double mean = 0;
  double cube = 0;
  for (const double speed : speeds) {
    mean += speed / static_cast<double>(speeds.size());
    cube += speed * square(speed) / static_cast<double>(speeds.size());
  }
  double low = 0.5;
  double high = 10;
  while (high - low > 1e-6) {
    const double shape = (low + high) / 2;
    (std::tgamma(1 + 3 / shape) > cube * std::pow(std::tgamma(1 + 1 / shape) / mean, 3) ? low : high) = shape;
  }
  return {1, mean / std::tgamma(1 + 1 / low), low};
}

}  // namespace

WindClimate given_climate(const Experiment& experiment, std::size_t headings) {
  const RiskSection& risk = experiment.risk;
  const auto refuse = [&](const std::string& cause) {
    throw InputError(experiment.source.string() + ": " + cause);
  };
  if (risk.weibull_scale.empty()) {
    if (!risk.frequencies.empty() || risk.weibull_shape != RiskSection{}.weibull_shape)
      refuse("risk.weibull_shape and risk.frequencies need risk.weibull_scale too");
    return {};
  }
  if (!experiment.wind.file.empty())
    refuse("both wind.file and risk.weibull_scale give the site's winds. Leave one out");
  const auto for_each = [&](const char* key, std::vector<double> values) {
    if (values.size() == 1) values.resize(headings, values.front());
    if (values.size() != headings)
      refuse(fmt::format("risk.{} has {} values, but needs one, or one for each of {} headings", key,
                         values.size(), headings));
    return values;
  };
  const std::vector<double> scales = for_each("weibull_scale", risk.weibull_scale);
  const std::vector<double> shapes = for_each("weibull_shape", risk.weibull_shape);
  const std::vector<double> frequencies =
      for_each("frequencies", risk.frequencies.empty() ? std::vector{1.0} : risk.frequencies);
  const double total = std::reduce(frequencies.begin(), frequencies.end());
  if (total == 0) refuse("risk.frequencies needs one above 0");
  WindClimate climate;
  for (std::size_t n = 0; n < headings; ++n)
    climate.push_back({frequencies[n] / total, scales[n], shapes[n]});
  return climate;
}

WindClimate climate_of(const MeasuredWind& record, std::span<const double> headings_deg, double averaging,
                       std::vector<std::string>& warnings) {
  const std::vector<MeanWind> means = means_of(record, averaging);
  std::vector<double> all;
  std::vector<std::vector<double>> sectors(headings_deg.size());
  for (const MeanWind& mean : means) {
    if (mean.speed == 0) continue;
    const auto gap = [&](double heading) {
      return std::abs(std::remainder(heading - mean.heading_deg, 360));
    };
    sectors[std::ranges::min_element(headings_deg, {}, gap) - headings_deg.begin()].push_back(
        all.emplace_back(mean.speed));
  }
  const auto warn = [&](const std::string& text) { warnings.push_back(record.file.string() + ": " + text); };
  if (all.size() < fewest_means) {
    warn(fmt::format(
        "it holds {} mean winds of {:g} s or more, and the chance in a year needs {}. So none is given",
        all.size(), averaging, fewest_means));
    return {};
  }
  if (const double span = static_cast<double>(means.size()) * max(averaging, record.interval);
      span < 0.9 * year)
    warn(fmt::format("it covers {:.3g} days, which are taken to be like the whole year", span / 86400));
  const bool has_compass = record.kind == MeasuredWind::Kind::speed_and_direction;
  if (!has_compass && sectors.size() > 1)
    warn("it gives no compass directions, so every heading is taken to be as common");

  WindClimate climate;
  for (const std::vector<double>& sector : sectors) {
    const std::size_t count = has_compass ? sector.size() * sectors.size() : all.size();
    climate.emplace_back(weibull_of(has_compass && sector.size() >= fewest_means ? sector : all)).frequency =
        static_cast<double>(count) / static_cast<double>(means.size() * sectors.size());
  }
  return climate;
}

// Each independent mean has its own luck in gusts. Doubt in the estimate is no part of the chance.
double annual_chance(const WindClimate& climate, std::span<const CriticalWinds> winds, double duration) {
  double passing = 0;
  double weights = 0;
  for (int step = -24; step <= 24; ++step) {
    const double deviations = step / 4.0;
    const double weight = std::exp(-square(deviations) / 2);
    weights += weight;
    for (std::size_t n = 0; n < climate.size(); ++n) {
      const CriticalWind& first = winds[n].first();
      if (!first.speed) continue;
      const double speed = max(*first.speed + deviations * first.scatter, 0.0);
      passing +=
          weight * climate[n].frequency * std::exp(-std::pow(speed / climate[n].scale, climate[n].shape));
    }
  }
  return -std::expm1(-min(independent_means_in_year, year / duration) * passing / weights);
}

}  // namespace bough
