#include "sim/models/spectra.h"

#include <bit>
#include <numeric>
#include <unsupported/Eigen/FFT>

namespace bough {
namespace {

using Transform = Eigen::FFT<double>;

// Zero if the record is too short to have a spectrum.
std::size_t window_length(std::size_t frames, double dt) {
  constexpr double longest = 70;  // s
  constexpr std::size_t most = 8192;
  constexpr std::size_t least = 16;
  if (frames < least || dt <= 0) return 0;
  const auto wanted = min(frames / 3, static_cast<std::size_t>(longest / dt));
  return std::bit_floor(clamp(wanted, least, most));
}

double total(const std::vector<double>& power) { return std::reduce(power.begin(), power.end()); }

double band_distance(const Spectra& spectra, double model_scale) {
  double sum = 0;
  for (std::size_t low = 0; low < spectra.reference.size();) {
    const auto high = clamp(static_cast<std::size_t>(std::cbrt(2.0) * static_cast<double>(low)), low + 1,
                            spectra.reference.size());
    const auto root = [&](const std::vector<double>& power) {
      return std::sqrt(std::reduce(power.begin() + low, power.begin() + high));
    };
    sum += square(model_scale * root(spectra.model) - root(spectra.reference));
    low = high;
  }
  return std::sqrt(sum / total(spectra.reference));
}

// Where a parabola through three values peaks, from the middle one.
double vertex(double before, double at, double after) {
  const double curvature = before - 2 * at + after;
  return curvature < 0 ? clamp((before - after) / (2 * curvature), -0.5, 0.5) : 0;
}

}  // namespace

void Spectra::add(const Spectra& other) {
  for (std::size_t n = 0; n < cross.size(); ++n) {
    reference[n] += other.reference[n];
    model[n] += other.model[n];
    cross[n] += other.cross[n];
  }
}

std::optional<double> Spectra::lag() const {
  if (total(reference) == 0 || total(model) == 0) return std::nullopt;
  std::vector<double> correlation;
  Transform(Transform::impl_type(), Transform::HalfSpectrum).inv(correlation, cross);
  const auto length = static_cast<int>(correlation.size());
  const auto tapered = [&](int shift) { return correlation[(shift + length) % length]; };
  // The taper favours short lags. That picks the nearest of a swing's equal peaks, and is then undone.
  const auto untapered = [&](int shift) { return tapered(shift) / (2 + std::cos(2 * pi * shift / length)); };
  int best = 0;
  for (int shift = -length / 4; shift <= length / 4; ++shift) {
    if (tapered(shift) > tapered(best)) best = shift;
  }
  const int outward = best < 0 ? -1 : 1;
  while (std::abs(best) < length / 4 && untapered(best + outward) > untapered(best)) best += outward;
  return (best + vertex(untapered(best - 1), untapered(best), untapered(best + 1))) / (length * spacing);
}

std::optional<double> Spectra::distance() const {
  return total(reference) > 0 ? std::optional(band_distance(*this, 1)) : std::nullopt;
}

std::optional<double> Spectra::shape_distance() const {
  if (total(reference) == 0 || total(model) == 0) return std::nullopt;
  return band_distance(*this, std::sqrt(total(reference) / total(model)));
}

std::optional<double> Spectra::peak(const std::vector<double>& power) const {
  if (total(power) == 0) return std::nullopt;
  const auto weighted = [&](std::size_t n) { return static_cast<double>(n) * power[n]; };
  std::size_t best = 1;
  for (std::size_t n = 2; n + 1 < power.size(); ++n) {
    if (weighted(n) > weighted(best)) best = n;
  }
  const auto level = [&](std::size_t n) { return std::log(power[n] + 1e-300); };
  return spacing * (static_cast<double>(best) + vertex(level(best - 1), level(best), level(best + 1)));
}

SpectrumAnalyser::SpectrumAnalyser(std::vector<int> group_of_tip, int groups, std::size_t frames, double dt)
    : group_of_tip_(std::move(group_of_tip)),
      length_(window_length(frames, dt)),
      reference_(length_ * group_of_tip_.size()),
      model_(reference_.size()) {
  const std::vector<double> zeros(length_ / 2 + 1);
  groups_.assign(groups, {length_ > 0 ? 1 / (static_cast<double>(length_) * dt) : 0, zeros, zeros,
                          std::vector<std::complex<double>>(zeros.size())});
}

void SpectrumAnalyser::add_frame(std::span<const Vec3f> reference, std::span<const Vec3f> model) {
  if (length_ == 0) return;
  for (std::size_t tip = 0; tip < group_of_tip_.size(); ++tip) {
    reference_[tip * length_ + held_ % length_] = reference[tip];
    model_[tip * length_ + held_ % length_] = model[tip];
  }
  ++held_;
  if (held_ >= length_ && held_ % (length_ / 2) == 0) add_window();
}

void SpectrumAnalyser::add_window() {
  std::vector<double> taper(length_);
  for (std::size_t n = 0; n < length_; ++n)
    taper[n] = square(std::sin(pi * static_cast<double>(n) / static_cast<double>(length_)));
  Transform transform(Transform::impl_type(), Transform::HalfSpectrum);
  std::vector<double> signal(length_);
  const auto analyse = [&](const Vec3f* ring, int axis, std::vector<std::complex<double>>& waves) {
    for (std::size_t n = 0; n < length_; ++n) signal[n] = ring[(held_ + n) & (length_ - 1)][axis];
    const double mean = total(signal) / static_cast<double>(length_);
    for (std::size_t n = 0; n < length_; ++n) signal[n] = taper[n] * (signal[n] - mean);
    transform.fwd(waves, signal);
  };
  std::vector<std::complex<double>> reference;
  std::vector<std::complex<double>> model;
  for (std::size_t tip = 0; tip < group_of_tip_.size(); ++tip) {
    Spectra& sums = groups_[group_of_tip_[tip]];
    for (int axis = 0; axis < 3; ++axis) {
      analyse(&reference_[tip * length_], axis, reference);
      analyse(&model_[tip * length_], axis, model);
      for (std::size_t n = 0; n < reference.size(); ++n) {
        sums.reference[n] += std::norm(reference[n]);
        sums.model[n] += std::norm(model[n]);
        sums.cross[n] += model[n] * std::conj(reference[n]);
      }
    }
  }
}

}  // namespace bough
