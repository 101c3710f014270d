#include "fluid/wind.h"

#include <algorithm>
#include <stdexcept>

#include "core/cpu.h"
#include "core/random.h"

namespace bough {
namespace {

// Each mode is multiplied by a complex factor. A mean is linear in the factors and a variance nearly so.
// Projecting onto one condition after another (Kaczmarz's method) converges to the factors nearest to one
// that meet them all.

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

// A minute holds only a few of the largest gusts, so by chance its mean strays by a tenth and its intensity
// by more. This changes the amplitudes and phases of modes whose u has unit variance, as little as it can, so
// that over each group of sites
// - u and v have no mean through the first 1, 2, 5 and 10 minutes;
// - u has unit variance through the first and the second minute.
// Those spans are fixed, so a longer run starts as a shorter one does. `length_scale` is in m.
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

using namespace std::complex_literals;

// Wavenumbers, in units of 1 / length_scale. The range holds 98 % of the spectrum's energy, and
// wavelengths down to length_scale / 128.
constexpr double peak_wavenumber = 0.7468;  // sqrt(pi) Gamma(5/6) / Gamma(1/3)
constexpr double lowest_wavenumber = 0.15;
constexpr double highest_wavenumber = 2 * pi * 128;

// Von Karman's energy per unit of log wavenumber, up to a constant.
double energy_per_octave(double wavenumber) {
  const double k = wavenumber / peak_wavenumber;
  return std::pow(k, 5) / std::pow(1 + k * k, 17.0 / 6);
}

// Rounds ky to a geometric ladder. Modes that share ky are summed before they are spread across y,
// which makes a slice of the field ten times cheaper.
double rounded_lateral_wavenumber(double wavenumber) {
  constexpr double rung = 1.3;
  return std::pow(rung, std::round(std::log(max(wavenumber, 0.05)) / std::log(rung)));
}

// Directions with y >= 0 (a wave and its opposite are the same), spread evenly for any run of n by
// Roberts's R2 sequence, so that every octave is close to isotropic.
Vec3 even_direction(int n, double first_shift, double second_shift) {
  const double x = 2 * std::fmod(first_shift + n * 0.7548776662466927, 1.0) - 1;
  const double angle = pi * std::fmod(second_shift + n * 0.5698402909980532, 1.0);
  const double across = std::sqrt(1 - x * x);
  return {x, across * std::sin(angle), across * std::cos(angle)};
}

std::vector<GustMode> von_karman_modes(const WindSettings& settings, const GustSites& sites) {
  const double deviation = settings.turbulence_intensity * settings.speed;
  if (deviation == 0) return {};
  Random random(settings.seed);
  const double first_shift = random.uniform();
  const double second_shift = random.uniform();
  std::vector<GustMode> modes(gust_mode_count);
  double variance = 0;
  for (int n = 0; n < gust_mode_count; ++n) {
    const double place = (n + random.uniform()) / gust_mode_count;
    const double wavenumber = lowest_wavenumber * std::pow(highest_wavenumber / lowest_wavenumber, place);
    Vec3 k = wavenumber * even_direction(n, first_shift, second_shift);
    k.y = rounded_lateral_wavenumber(k.y);

    // Circular polarisation, of either hand, shares a wave's energy equally among the directions open to it.
    const Vec3 first = perpendicular(normalized(k));
    const Vec3 second = (random.below(2) == 0 ? 1.0 : -1.0) * cross(normalized(k), first);
    const auto size = std::polar(std::sqrt(energy_per_octave(wavenumber)), random.uniform(0, 2 * pi));
    modes[n].wavevector = k / settings.length_scale;
    for (int c = 0; c < 3; ++c) modes[n].amplitude[c] = size * (first[c] + 1i * second[c]);
    variance += std::norm(modes[n].amplitude[0]) / 2;
  }
  for (GustMode& mode : modes) mode.scale(1 / std::sqrt(variance));
  match_gusts(modes, sites, settings.length_scale);
  for (GustMode& mode : modes) mode.scale(std::polar(deviation, -mode.wavevector.x * settings.head_start));
  std::ranges::stable_sort(modes, {}, [](const GustMode& mode) { return mode.wavevector.y; });
  return modes;
}

}  // namespace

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

// A plane wave would blow through the ground. Its w there is cancelled by a divergence-free term that
// fades with height, three times more slowly than potential flow: that would raise the variance of u and v
// at the ground by half, where this raises it by a twentieth.
std::array<std::complex<double>, 3> GustMode::profile(double z) const {
  constexpr double fade_rate = 1.0 / 3;
  const double horizontal = std::hypot(wavevector.x, wavevector.y);
  const std::complex<double> wave = std::polar(1.0, wavevector.z * z);
  const std::complex<double> blocked = amplitude[2] * std::exp(-fade_rate * horizontal * max(z, 0.0));
  const std::complex<double> diverted = 1i * blocked * fade_rate / horizontal;
  return {amplitude[0] * wave + diverted * wavevector.x, amplitude[1] * wave + diverted * wavevector.y,
          amplitude[2] * wave - blocked};
}

std::array<std::complex<double>, 3> GustMode::phasor(std::span<const Vec3> positions) const {
  std::array<std::complex<double>, 3> mean;
  for (const Vec3& at : positions) {
    const auto shift =
        std::polar(1 / static_cast<double>(positions.size()), wavevector.x * at.x + wavevector.y * at.y);
    const auto own = profile(at.z);
    for (int c = 0; c < 3; ++c) mean[c] += shift * own[c];
  }
  return mean;
}

double mean_speed(const WindSettings& settings, double z) {
  const double height = max(z, 0.0);
  if (settings.profile == Profile::uniform) return settings.speed;
  if (settings.profile == Profile::power) {
    return settings.speed * std::pow(height / settings.reference_height, settings.power_exponent);
  }
  // ln(1 + z / z0) rather than ln(z / z0), so that the wind falls to zero at the ground and not above it.
  return settings.speed * std::log1p(height / settings.roughness_length) /
         std::log1p(settings.reference_height / settings.roughness_length);
}

double profile_scale(WindSettings settings, double z) {
  settings.speed = 1;
  return mean_speed(settings, z);
}

Wind::Wind(const WindSettings& settings, std::shared_ptr<const WindHistory> history, GustSites sites)
    : settings_(settings),
      modes_(von_karman_modes(settings, sites)),
      history_(std::move(history)),
      sites_(std::move(sites)) {}

double Wind::mean_speed(double z) const { return bough::mean_speed(settings_, z); }

double Wind::profile_scale(double z) const { return bough::profile_scale(settings_, z); }

Vec3 Wind::gust(const Vec3& position, double time, Band band) const {
  const double upwind = position.x - settings_.convection_speed * time;
  Vec3 sum;
  for (const GustMode& mode : modes_) {
    if (!band.contains(mode)) continue;
    const auto phase = std::polar(1.0, mode.wavevector.x * upwind + mode.wavevector.y * position.y);
    const auto profile = mode.profile(position.z);
    for (int c = 0; c < 3; ++c) sum[c] += (profile[c] * phase).real();
  }
  return sum;
}

}  // namespace bough
