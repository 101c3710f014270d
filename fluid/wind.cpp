#include "fluid/wind.h"

#include <algorithm>

#include "core/random.h"
#include "fluid/gust_matching.h"

namespace bough {
namespace {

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
