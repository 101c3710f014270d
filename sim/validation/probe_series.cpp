#include "sim/validation/probe_series.h"

#include <algorithm>
#include <complex>
#include <numeric>

#include "sim/step/simulation.h"

namespace bough::flows {
namespace {

constexpr int piece_length = 512;

Vec3 squares(const Vec3& a) { return {a.x * a.x, a.y * a.y, a.z * a.z}; }

Vec3 mean_of(std::span<const Vec3> values) {
  return std::accumulate(values.begin(), values.end(), Vec3{}) / static_cast<double>(values.size());
}

// One line of the Fourier transform under Hann's window, scaled so that the lines' squares sum to the
// variance.
std::vector<std::complex<double>> windowed_wave(int line) {
  const double scale = std::sqrt(2 / (3.0 / 8)) / piece_length;
  std::vector<std::complex<double>> wave(piece_length);
  for (int n = 0; n < piece_length; ++n)
    wave[n] = std::polar(scale * square(std::sin(pi * n / piece_length)), 2 * pi * line * n / piece_length);
  return wave;
}

}  // namespace

ProbeSeries::ProbeSeries(const Scene& scene, const Trial& trial)
    : rate_(scene.experiment.record.rate), gusts_(scene.experiment.record.probes.size()) {
  const Timing& timing = scene.timing;
  Simulation simulation(scene, trial.backend);
  std::vector<Vec3f> winds(gusts_.size());
  for (std::int64_t frame = 0; frame < timing.frames; ++frame) {
    const double time = static_cast<double>(frame) / rate_;
    while (simulation.time() < time - 1e-6 * timing.dt) {
      simulation.advance(timing.last_step);
      trial.progress(timing.progress_at(simulation.step()));
    }
    simulation.read_probes(time, winds);
    for (std::size_t probe = 0; probe < winds.size(); ++probe)
      gusts_[probe].push_back(winds[probe].as<double>());
  }
  for (Series& series : gusts_) {
    means_.push_back(mean_of(series));
    for (Vec3& wind : series) wind -= means_.back();
  }
}

Vec3 ProbeSeries::mean(Group group) const {
  return mean_of(std::span(means_).subspan(group.first, group.count));
}

Vec3 ProbeSeries::variance(Group group) const {
  Vec3 sum;
  for (const Series& series : gusts_of(group)) {
    for (const Vec3& gust : series) sum += squares(gust) / static_cast<double>(series.size());
  }
  return sum / group.count;
}

Vec3 ProbeSeries::variance_between(Group group, double low, double high) const {
  const auto first_line_from = [&](double frequency) {
    return static_cast<int>(std::ceil(frequency / rate_ * piece_length));
  };
  Vec3 total;
  for (int line = first_line_from(low); line < first_line_from(high); ++line) {
    const std::vector<std::complex<double>> wave = windowed_wave(line);
    std::vector<Vec3> powers;
    for (const Series& series : gusts_of(group)) {
      for (std::size_t start = 0; start + piece_length <= series.size(); start += piece_length / 4) {
        Vec3 real;
        Vec3 imaginary;
        for (int n = 0; n < piece_length; ++n) {
          real += wave[n].real() * series[start + n];
          imaginary += wave[n].imag() * series[start + n];
        }
        powers.push_back(squares(real) + squares(imaginary));
      }
    }
    total += mean_of(powers);
  }
  return total;
}

double ProbeSeries::delay(Group earlier, Group later, double longest) const {
  const auto reach = static_cast<int>(longest * rate_);
  std::vector<double> products(2 * reach + 1);
  for (int probe = 0; probe < earlier.count; ++probe) {
    const Series& before = gusts_[earlier.first + probe];
    const Series& after = gusts_[later.first + probe];
    for (int frame = reach; frame + reach < std::ssize(before); ++frame) {
      for (int lag = -reach; lag <= reach; ++lag)
        products[lag + reach] += before[frame].x * after[frame + lag].x;
    }
  }
  // The top of the parabola through the highest three.
  const auto peak = std::max_element(products.begin() + 1, products.end() - 1);
  const double offset = (peak[1] - peak[-1]) / (2 * (2 * peak[0] - peak[-1] - peak[1]));
  return (static_cast<double>(peak - products.begin() - reach) + offset) / rate_;
}

ProbeSeries::Group add_row(Experiment& experiment, const Vec3& middle, int count, double spacing) {
  std::vector<Vec3>& probes = experiment.record.probes;
  const ProbeSeries::Group row{static_cast<int>(probes.size()), count};
  for (int n = 0; n < count; ++n) probes.push_back(middle + Vec3{0, (n - (count - 1) / 2.0) * spacing, 0});
  return row;
}

}  // namespace bough::flows
