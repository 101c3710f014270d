// Each mode is multiplied by a complex factor. A mean is linear in the factors and a variance nearly so.
// Projecting onto one condition after another (Kaczmarz's method) converges to the factors nearest to one
// that meet them all.

#include "fluid/gust_matching.h"

#include "core/cpu.h"

namespace bough {
namespace {

constexpr std::array<double, 5> span_ends{0, 60, 120, 300, 600};  // s
constexpr int spans_with_variance = 2;

// Real and imaginary parts, mode by mode: of the factors, or of a linear function's weights on them.
using Weights = std::vector<float>;

float dot_of(const Weights& a, const Weights& b) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t n = 0; n < a.size(); ++n) sum += a[n] * b[n];
  return sum;
}

void add_to(Weights& sum, float factor, const Weights& part) {
#pragma omp simd
  for (std::size_t n = 0; n < sum.size(); ++n) sum[n] += factor * part[n];
}

// So that the function is the real part of the factor times `value`.
void set_weight(Weights& weights, std::size_t mode, std::complex<double> value) {
  weights[2 * mode] = static_cast<float>(value.real());
  weights[2 * mode + 1] = static_cast<float>(-value.imag());
}

struct Condition {
  Weights weights;
  float wanted = 0;

  void impose_on(Weights& factors) const {
    const float size = dot_of(weights, weights);
    if (size > 0) add_to(factors, (wanted - dot_of(weights, factors)) / size, weights);
  }
};

// The frozen gusts as they pass a group of sites.
class Passage {
 public:
  Passage(std::span<const GustMode> modes, std::span<const Vec3> sites, double speed) {
    constexpr std::size_t most_sampled = 4;
    const std::size_t sampled = min(most_sampled, sites.size());
    at_sites_.resize(sampled);
    for (const GustMode& mode : modes) {
      rates_.push_back(-mode.wavevector.x * speed);
      over_sites_.push_back(mode.phasor(sites));
      for (std::size_t n = 0; n < sampled; ++n)
        at_sites_[n].push_back(mode.phasor(sites.subspan((2 * n + 1) * sites.size() / (2 * sampled), 1))[0]);
    }
  }

  // Of one component, between two times (s).
  Weights mean(int component, double start, double end) const {
    Weights weights(2 * rates_.size());
    for (std::size_t mode = 0; mode < rates_.size(); ++mode) {
      const double angle = rates_[mode] * (end - start) / 2;
      const double kept = angle == 0 ? 1 : std::sin(angle) / angle;
      set_weight(weights, mode,
                 kept * std::polar(1.0, rates_[mode] * (start + end) / 2) * over_sites_[mode][component]);
    }
    return weights;
  }

  // Of u, at even times and at one site after another.
  std::vector<Weights> samples(double start, double end) const {
    constexpr std::size_t count = 360;
    const double interval = (end - start) / count;
    std::vector<std::complex<double>> phases;
    std::vector<std::complex<double>> turns;
    for (const double rate : rates_) {
      phases.push_back(std::polar(1.0, rate * (start + interval / 2)));
      turns.push_back(std::polar(1.0, rate * interval));
    }
    std::vector<Weights> samples(count, Weights(2 * rates_.size()));
    for (std::size_t n = 0; n < count; ++n) {
      for (std::size_t mode = 0; mode < rates_.size(); ++mode) {
        set_weight(samples[n], mode, phases[mode] * at_sites_[n % at_sites_.size()][mode]);
        phases[mode] *= turns[mode];
      }
    }
    return samples;
  }

 private:
  std::vector<double> rates_;  // rad/s
  std::vector<std::array<std::complex<double>, 3>> over_sites_;
  std::vector<std::vector<std::complex<double>>> at_sites_;  // of u
};

// That the samples' root mean square be one, linearised at the present factors.
Condition unit_deviation(const std::vector<Weights>& samples, const Weights& factors) {
  Weights gradient(factors.size());
  for (const Weights& sample : samples)
    add_to(gradient, dot_of(sample, factors) / static_cast<float>(samples.size()), sample);
  const float deviation = std::sqrt(dot_of(gradient, factors));
  return {std::move(gradient), deviation};
}

Weights factors_meeting(const std::vector<Condition>& conditions,
                        const std::vector<std::vector<Weights>>& sample_sets, std::size_t modes) {
  constexpr int rounds = 6;
  constexpr int sweeps = 12;
  Weights factors(2 * modes);
  for (std::size_t mode = 0; mode < modes; ++mode) factors[2 * mode] = 1;
  cpu::vectorised([&] {
    std::vector<Condition> deviations;
    for (int round = 0; round < rounds; ++round) {
      // The first round only takes the means out, which would otherwise count as variance.
      for (std::size_t n = 0; round > 0 && n < sample_sets.size(); ++n)
        deviations.push_back(unit_deviation(sample_sets[n], factors));
      for (int sweep = 0; sweep < sweeps; ++sweep) {
        for (const Condition& condition : deviations) condition.impose_on(factors);
        for (const Condition& condition : conditions) condition.impose_on(factors);
      }
      deviations.clear();
    }
  });
  return factors;
}

}  // namespace

void match_gusts(std::span<GustMode> modes, const GustSites& sites, double length_scale) {
  // Integral lengths that must pass in a span. Fewer could hold the variance only in gusts far too strong.
  constexpr double fewest_lengths = 2;
  if (sites.convection_speed == 0 || sites.groups.empty()) return;

  std::vector<Condition> conditions;
  std::vector<std::vector<Weights>> sample_sets;
  for (const std::vector<Vec3>& group : sites.groups) {
    const Passage passage(modes, group, sites.convection_speed);
    for (std::size_t n = 0; n + 1 < span_ends.size(); ++n) {
      const auto [start, end] = std::pair(span_ends[n], span_ends[n + 1]);
      for (int component = 0; component < 2; ++component)
        conditions.push_back({passage.mean(component, start, end)});
      if (n < spans_with_variance && sites.convection_speed * (end - start) >= fewest_lengths * length_scale)
        sample_sets.push_back(passage.samples(start, end));
    }
  }

  const Weights factors = factors_meeting(conditions, sample_sets, modes.size());
  for (std::size_t mode = 0; mode < modes.size(); ++mode)
    modes[mode].scale({factors[2 * mode], factors[2 * mode + 1]});
}

}  // namespace bough
