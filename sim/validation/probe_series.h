#pragma once

#include <span>

#include "sim/scene/scene.h"
#include "sim/validation/validation.h"

namespace bough::flows {

// What an experiment's probes record, kept in memory, and its statistics.
class ProbeSeries {
 public:
  // Neighbours in the list of probes, whose statistics are averaged.
  struct Group {
    int first, count;
  };

  // Runs the scene.
  ProbeSeries(const Scene& scene, const Trial& trial);

  Vec3 mean(Group group) const;      // m/s
  Vec3 variance(Group group) const;  // m^2/s^2, of each probe about its own mean
  // The part of it between two frequencies (Hz), by Welch's method on pieces of 512 frames.
  Vec3 variance_between(Group group, double low, double high) const;
  // s by which u at one group lags u at another, where their correlation peaks within `longest` either way.
  double delay(Group earlier, Group later, double longest) const;

 private:
  using Series = std::vector<Vec3>;

  std::span<const Series> gusts_of(Group group) const {
    return std::span(gusts_).subspan(group.first, group.count);
  }

  double rate_;  // frames a second
  std::vector<Vec3> means_;
  std::vector<Series> gusts_;  // each probe's wind less its mean
};

// Adds a row of probes across the wind, `spacing` (m) apart.
ProbeSeries::Group add_row(Experiment& experiment, const Vec3& middle, int count, double spacing);

}  // namespace bough::flows
