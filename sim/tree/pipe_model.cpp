#include "sim/tree/pipe_model.h"

#include <algorithm>

namespace bough {
namespace {

// Of the model's radius. Resolved wood scatters about the model by a quarter, so this is two deviations
// below.
constexpr double thinnest_credible = 0.6;
// A scan measures over bark, which is at least a tenth of most trees' volume (Brack and Wood 1998, Forest
// Mensuration) and so a twentieth of their radius. It is counted as half as stiff as wood.
constexpr double under_bark = 0.975;

double quantile(std::vector<double> values, double part) {
  const auto at = values.begin() + std::lround(part * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

struct Tips {
  std::size_t count = 0;
  double thinnest = 0, usual_radius = 0, usual_length = 0;  // m
  double square_radii = 0;                                  // m^2, summed
};

Tips tips_of(const Skeleton& scan) {
  std::vector<bool> is_parent(scan.size());
  for (std::size_t n = 1; n < scan.size(); ++n) is_parent[scan[n].parent] = true;
  std::vector<double> radii;
  std::vector<double> lengths;
  double square_radii = 0;
  for (std::size_t n = 0; n < scan.size(); ++n) {
    if (is_parent[n]) continue;
    radii.push_back(scan[n].radius);
    lengths.push_back(scan[n].length());
    square_radii += square(scan[n].radius);
  }
  // A twig's error is nearly always outward, so the thinnest have their true size. But those far under the
  // lower quartile are failed fits, however many they are.
  const double quartile = quantile(radii, 0.25);
  std::vector<double> credible = radii;
  std::erase_if(credible, [&](double radius) { return radius < quartile / 3; });
  const double thinnest = max(quantile(credible, 0.02), quartile / 2);
  return {radii.size(), thinnest, quantile(radii, 0.5), quantile(lengths, 0.5), square_radii};
}

// Wood does not swell toward its tip, so where it often does the radii are a fitter's. One that forces a
// taper is told by its tips: most are far thicker than the thinnest, and together they outdo the stem.
bool shows_fitting_errors(const Skeleton& scan, const Tips& tips, double stem_radius) {
  constexpr std::size_t fewest_tips = 20;  // to tell errors from a shape that is meant
  constexpr double often = 0.05;
  if (tips.count < fewest_tips) return false;
  const auto swellings = std::ranges::count_if(scan, [&](const Cylinder& cylinder) {
    return cylinder.parent >= 0 && cylinder.radius > 1.02 * scan[cylinder.parent].radius;
  });
  return static_cast<double>(swellings) > often * static_cast<double>(scan.size()) ||
         (tips.usual_radius > 2 * tips.thinnest && tips.square_radii > square(stem_radius));
}

// The logarithm of the length of wood that each cylinder carries, over a tip's.
std::vector<double> log_lengths_carried(const Skeleton& scan, double tip_length) {
  std::vector<double> carried(scan.size());
  for (auto n = scan.size(); n-- > 0;) {
    carried[n] += scan[n].length();
    if (n > 0) carried[scan[n].parent] += carried[n];
    carried[n] = std::log(max(carried[n] / tip_length, 1.0));
  }
  return carried;
}

// The median, by volume, of the exponents that lead from a tip to each cylinder of at least `least_radius`.
double fitted_exponent(const Skeleton& scan, const std::vector<double>& log_lengths, double tip_radius,
                       double least_radius) {
  std::vector<std::pair<double, double>> exponent_and_volume;
  double remaining = 0;
  for (std::size_t n = 0; n < scan.size(); ++n) {
    if (scan[n].radius < least_radius || log_lengths[n] == 0) continue;
    exponent_and_volume.emplace_back(std::log(under_bark * scan[n].radius / tip_radius) / log_lengths[n],
                                     scan[n].volume());
    remaining += scan[n].volume() / 2;
  }
  std::ranges::sort(exponent_and_volume);
  for (const auto& [exponent, volume] : exponent_and_volume) {
    remaining -= volume;
    if (remaining <= 0) return exponent;
  }
  return 0;
}

}  // namespace

std::optional<RadiusCorrection> correct_radii(Skeleton& scan) {
  const Tips tips = tips_of(scan);
  const double stem_radius = std::ranges::max(scan, {}, &Cylinder::radius).radius;
  if (!shows_fitting_errors(scan, tips, stem_radius)) return std::nullopt;
  const std::vector<double> log_lengths = log_lengths_carried(scan, tips.usual_length);
  // A small tree was scanned from nearer, and its stem is the best wood that it has.
  const double resolved = min(resolved_radius, stem_radius / 2);
  RadiusCorrection correction{.volume_before = wood_volume(scan),
                              .tip_radius = tips.thinnest,
                              .exponent = fitted_exponent(scan, log_lengths, tips.thinnest, resolved)};
  if (correction.exponent <= 0) return std::nullopt;

  for (std::size_t n = 0; n < scan.size(); ++n) {
    const double scanned = scan[n].radius;
    const double model = tips.thinnest * std::exp(correction.exponent * log_lengths[n]);
    const double trust = square(model) / (square(model) + square(resolved_radius));
    const double radius = max(trust * under_bark * scanned + (1 - trust) * model, thinnest_credible * model);
    // A scanned twig's excess stands for the finer twigs that were missed, which weigh little.
    scan[n].twig_area += 2 * max(scanned - radius, 0.0) * scan[n].length();
    scan[n].radius = radius;
    correction.thinned += radius < 0.9 * scanned ? 1 : 0;
    correction.thickened += radius > 1.1 * scanned ? 1 : 0;
  }
  correction.volume_after = wood_volume(scan);
  return correction;
}

}  // namespace bough
