#include "sim/fit/tuning.h"

#include <algorithm>

namespace bough {
namespace {

using Role = ParameterSpec::Role;

// The numbers that an optimiser may change, among a model's parameters.
class Knobs {
 public:
  Knobs(const Candidate& candidate, const Parameters& start, bool gains_alone) : start_(start) {
    for (const ParameterSpec& spec : candidate.kind.specs(candidate.context.options)) {
      if (spec.role == Role::held || candidate.is_given(spec.name) ||
          (gains_alone && spec.role != Role::gain))
        continue;
      for (std::size_t n = 0; n < spec.defaults.size(); ++n) add(spec, n, gains_alone ? 0 : spec.low);
    }
  }

  const std::vector<Unknown>& unknowns() const { return unknowns_; }
  const std::vector<double>& start() const { return values_; }

  Parameters set_to(std::span<const double> x) const {
    Parameters parameters = start_;
    for (std::size_t n = 0; n < x.size(); ++n)
      parameters[places_[n].name][places_[n].index] = places_[n].logarithmic ? std::exp(x[n]) : x[n];
    return parameters;
  }

 private:
  struct Place {
    std::string_view name;
    std::size_t index;
    bool logarithmic;
  };

  void add(const ParameterSpec& spec, std::size_t index, double low) {
    constexpr double step = 2e-3;
    const std::vector<double>& values = start_[spec.name];
    const bool logarithmic = spec.role == Role::factor;
    places_.push_back({spec.name, index, logarithmic});
    values_.push_back(logarithmic ? std::log(values[index]) : values[index]);
    // Gains have no size of their own.
    const double size = spec.role == Role::gain ? max(std::ranges::max(values), 1e-4) : 1;
    unknowns_.push_back(logarithmic ? Unknown{std::log(low), std::log(spec.high), step}
                                    : Unknown{low, spec.high, step * size});
  }

  const Parameters& start_;
  std::vector<Place> places_;
  std::vector<Unknown> unknowns_;
  std::vector<double> values_;
};

// A faint pull toward the start keeps a parameter that has no effect from wandering off. `pull` is the
// residual for each finite-difference step that one has gone.
Parameters tuned(const Candidate& candidate, const Knobs& knobs, const Misfit& misfit, std::size_t count,
                 Effort effort, double pull) {
  std::vector<double> x = knobs.start();
  const Residuals residuals = [&](std::span<const double> at, std::span<double> result) {
    misfit(*candidate.make(knobs.set_to(at)), result.first(count));
    for (std::size_t n = 0; n < at.size(); ++n)
      result[count + n] = pull * (at[n] - knobs.start()[n]) / knobs.unknowns()[n].step;
  };
  least_squares(residuals, count + x.size(), knobs.unknowns(), x, effort.tolerance, effort.most_iterations);
  return knobs.set_to(x);
}

}  // namespace

void tune(const Candidate& candidate, const Misfit& misfit, std::size_t residuals, Effort effort,
          Parameters& parameters) {
  constexpr double pull = 2e-6;
  parameters = tuned(candidate, Knobs(candidate, parameters, false), misfit, residuals, effort, pull);
}

void match_bend(const Candidate& candidate, const StaticBend& bend, Parameters& parameters) {
  double size = 0;
  for (const int tip : bend.tips) size += square<double>(norm(bend.pose[tip].end));
  if (size == 0) return;
  const Misfit misfit = [&](MotionModel& model, std::span<double> residuals) {
    std::vector<Vec3f> ends(bend.tips.size());
    model.advance({.wind = bend.wind, .weather = bend.weather});
    model.ends(bend.tips, ends);
    for (std::size_t n = 0; n < residuals.size(); ++n)
      residuals[n] =
          (ends[n / 3] - bend.pose[bend.tips[n / 3]].end)[static_cast<int>(n % 3)] / std::sqrt(size);
  };
  parameters =
      tuned(candidate, Knobs(candidate, parameters, true), misfit, 3 * bend.tips.size(), {1e-5, 20}, 0);
}

Parameters first_parameters(const Candidate& candidate, const StaticBend& bend) {
  Parameters parameters = default_parameters(candidate.kind.specs(candidate.context.options));
  if (candidate.kind.guess != nullptr) candidate.kind.guess(candidate.context, bend, parameters);
  override_with(candidate.given, parameters);
  return parameters;
}

}  // namespace bough
