#include "sim/models/wind_noise.h"

#include <complex>

#include "core/random.h"

namespace bough {
namespace {

constexpr int side = WindNoise::side;

// Waves of random phase that fit the tile, with Matern's spectrum of order 3/2. The variance is one.
std::vector<double> tiling_field(std::uint64_t seed) {
  constexpr int most_waves = 32;  // across the tile
  constexpr double scale = 15;    // texels; the correlation falls to 1/e at about twice this
  std::array<std::complex<double>, side> roots;
  for (int n = 0; n < side; ++n) roots[n] = std::polar(1.0, 2 * pi * n / side);

  Random random(seed);
  std::vector<double> field(std::size_t{side} * side);
  double variance = 0;
  for (int down = 0; down <= most_waves; ++down) {
    std::array<std::complex<double>, side> line{};
    for (int along = down == 0 ? 1 : -most_waves; along <= most_waves; ++along) {
      const double wavenumber = 2 * pi * std::hypot(along, down) / side;
      const auto wave =
          std::polar(std::pow(1 + square(wavenumber * scale), -1.25), random.uniform(0, 2 * pi));
      variance += std::norm(wave) / 2;
      for (int x = 0; x < side; ++x) line[x] += wave * roots[(along + side) * x % side];
    }
    for (int y = 0; y < side; ++y) {
      for (int x = 0; x < side; ++x) field[y * side + x] += (line[x] * roots[down * y % side]).real();
    }
  }
  for (double& value : field) value /= std::sqrt(variance);
  return field;
}

}  // namespace

WindNoise::WindNoise() : texels_(std::size_t{side} * side) {
  constexpr std::array<double, 4> means{0.5, 0.5, 0.5, mean_gust};
  constexpr std::array<double, 4> deviations{0.110, 0.113, 0.039, 0.107};
  for (std::size_t channel = 0; channel < means.size(); ++channel) {
    const std::vector<double> field = tiling_field(channel);
    for (std::size_t n = 0; n < field.size(); ++n) {
      const double value = clamp(means[channel] + deviations[channel] * field[n], 0.0, 1.0);
      texels_[n][channel] = static_cast<std::uint8_t>(std::lround(255 * value));
    }
  }
}

const WindNoise& WindNoise::texture() {
  static const WindNoise noise;
  return noise;
}

WindNoise::Sample WindNoise::at(double u, double v) const {
  // From the middle of the texel before the first.
  const auto place = [](double coordinate) { return (coordinate - std::floor(coordinate)) * side + 0.5; };
  const auto x = static_cast<float>(place(u));
  const auto y = static_cast<float>(place(v));
  const auto column = static_cast<unsigned>(x);
  const auto row = static_cast<unsigned>(y);
  const float right = x - static_cast<float>(column);
  const float down = y - static_cast<float>(row);
  std::array<float, 4> sum{};
  for (unsigned corner = 0; corner < 4; ++corner) {
    const float weight = (corner % 2 == 1 ? right : 1 - right) * (corner / 2 == 1 ? down : 1 - down) / 255;
    const Texel& texel = texels_[(row + corner / 2 - 1) % side * side + (column + corner % 2 - 1) % side];
    for (std::size_t channel = 0; channel < sum.size(); ++channel)
      sum[channel] += weight * static_cast<float>(texel[channel]);
  }
  return {{sum[0], sum[1], sum[2]}, sum[3]};
}

}  // namespace bough
