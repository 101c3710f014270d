#include "sim/models/score.h"

#include <unsupported/Eigen/FFT>

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/timers.h"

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

namespace {

float stretch_of(const Branch& branch, const Skeleton& skeleton, const Pose& pose) {
  double rest = 0;
  double posed = 0;
  for (int n = branch.last; n >= branch.first; n = skeleton[n].parent) {
    rest += skeleton[n].length();
    posed += norm(skeleton[n].end - skeleton[n].start + (pose[n].end - pose[n].start).as<double>());
  }
  return static_cast<float>(std::abs(posed / rest - 1));
}

// Exact for values that are all the same.
Vec3 mean_of(const std::vector<Vec3f>& values) {
  Vec3 sum;
  for (const Vec3f& value : values) sum += value.as<double>();
  return sum / static_cast<double>(values.size());
}

void add_angle(const Vec3& a, const Vec3& b, std::vector<double>& angles) {
  if (a != Vec3{} && b != Vec3{}) angles.push_back(std::atan2(norm(cross(a, b)), dot(a, b)) * 180 / pi);
}

std::optional<double> median(std::vector<double>& values) {
  if (values.empty()) return std::nullopt;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

template <class Work>
double quickest(const Work& work) {
  constexpr double patience = 0.01;  // s
  const Stopwatch whole;
  double least = Bounds::far;
  for (int round = 0; round < 3 || (round < 30 && whole.seconds() < patience); ++round) {
    const Stopwatch watch;
    work();
    least = min(least, watch.seconds());
  }
  return least;
}

}  // namespace

double Scorer::Moments::add(const Vec3& value, double count) {
  const Vec3 step = value - mean;
  mean += step / count;
  const double added = dot(step, value - mean);
  deviations += added;
  return added;
}

Scorer::Scorer(std::vector<int> levels, std::size_t frames, double dt, bool with_spectra)
    : levels_(std::move(levels)),
      reference_(levels_.size()),
      model_(levels_.size()),
      difference_(levels_.size()),
      analyser_(levels_, branch_levels, with_spectra ? frames : 0, dt),
      planned_frames_(max<std::size_t>(frames, 1)) {}

void Scorer::add_frame(std::span<const Vec3f> reference, std::span<const Vec3f> model) {
  const std::size_t batch =
      static_cast<std::size_t>(frames_) * sampling_batches / planned_frames_ % sampling_batches;
  ++frames_;
  for (std::size_t tip = 0; tip < reference_.size(); ++tip) {
    const Vec3 d = reference[tip].as<double>();
    const Vec3 m = model[tip].as<double>();
    Batches& sums = batches_[levels_[tip]];
    sums.reference[batch] += dot(d, d);
    sums.difference[batch] += dot(m - d, m - d);
    sums.reference_sway[batch] += reference_[tip].add(d, frames_);
    sums.model_sway[batch] += model_[tip].add(m, frames_);
    sums.difference_sway[batch] += difference_[tip].add(m - d, frames_);
  }
  analyser_.add_frame(reference, model);
}

Scorer::RootMeanSquare Scorer::over_tips(const std::vector<Moments>& tips, const Selection& chosen) const {
  double variance = 0;
  double square_mean = 0;
  double count = 0;
  for (std::size_t tip = chosen.first; tip < chosen.first + chosen.count && frames_ > 0; ++tip) {
    if (chosen.level && levels_[tip] != *chosen.level) continue;
    variance += tips[tip].deviations / frames_;
    square_mean += dot(tips[tip].mean, tips[tip].mean);
    ++count;
  }
  if (count == 0) return {0, 0, 0};
  return {std::sqrt((square_mean + variance) / count), std::sqrt(square_mean / count),
          std::sqrt(variance / count)};
}

Spectra Scorer::spectra(std::optional<int> level) const {
  Spectra sum = analyser_.groups()[level.value_or(0)];
  for (int other = 1; !level && other < branch_levels; ++other) sum.add(analyser_.groups()[other]);
  return sum;
}

Score Scorer::score_of(const Selection& chosen) const {
  const auto ratio = [](double a, double b) { return b > 0 ? std::optional(a / b) : std::nullopt; };
  const RootMeanSquare reference = over_tips(reference_, chosen);
  const RootMeanSquare difference = over_tips(difference_, chosen);
  return {chosen.level ? static_cast<std::size_t>(std::ranges::count(levels_, *chosen.level)) : chosen.count,
          ratio(difference.whole, reference.whole),
          ratio(difference.about_mean, reference.about_mean),
          ratio(difference.of_mean, reference.of_mean),
          ratio(over_tips(model_, chosen).about_mean, reference.about_mean),
          difference.whole,
          reference.whole,
          reference.about_mean};
}

void Scorer::add_sampling_errors(Score& score, std::optional<int> level) const {
  const auto summed = [&](Batches::Sums Batches::* member) {
    Batches::Sums sums{};
    for (int own = level.value_or(0); own <= level.value_or(branch_levels - 1); ++own)
      std::ranges::transform(sums, batches_[own].*member, sums.begin(), std::plus{});
    return sums;
  };
  const Batches::Sums sway = summed(&Batches::reference_sway);
  score.error_error = error_of_root_ratio(summed(&Batches::difference), summed(&Batches::reference));
  score.dynamic_error_error = error_of_root_ratio(summed(&Batches::difference_sway), sway);
  score.amplitude_ratio_error = error_of_root_ratio(summed(&Batches::model_sway), sway);
}

Score Scorer::score(std::optional<int> level) const {
  Score result = score_of({0, levels_.size(), level});
  add_sampling_errors(result, level);
  const Spectra both = spectra(level);
  result.lag = both.lag();
  result.spectral_distance = both.distance();
  result.peak_frequency = both.peak(both.model);
  result.reference_peak_frequency = both.peak(both.reference);
  return result;
}

std::vector<int> levels_of(std::span<const int> tips, const Branching& branching) {
  std::vector<int> levels(tips.size());
  std::ranges::transform(tips, levels.begin(), [&](int tip) { return branching.level_of(tip); });
  return levels;
}

Vec3f rotation_of(const Branch& branch, const Pose& pose) {
  const Vec3 span = branch.tip - branch.pivot;
  const Vec3 change = (pose[branch.last].end - pose[branch.first].start).as<double>();
  return (cross(span, change) / max(norm(span) * norm(span + change), 1e-30)).as<float>();
}

BranchScorer::BranchScorer(const Tree& tree) : tree_(tree) {
  constexpr std::ptrdiff_t most_on_a_level = 250;
  const std::vector<Branch>& branches = tree.branching.branches;
  for (int level = 0; level < branch_levels; ++level) {
    const std::ptrdiff_t stride = 1 + std::ranges::count(branches, level, &Branch::level) / most_on_a_level;
    std::ptrdiff_t seen = 0;
    for (const Branch& branch : branches) {
      if (branch.level == level && seen++ % stride == 0) samples_.push_back({&branch});
    }
  }
}

void BranchScorer::add_frame(const Pose* reference, const Pose& model) {
  for (Samples& samples : samples_) {
    samples.stretches.push_back(stretch_of(*samples.branch, tree_.skeleton, model));
    if (reference == nullptr) continue;
    samples.reference.push_back(rotation_of(*samples.branch, *reference));
    samples.model.push_back(rotation_of(*samples.branch, model));
  }
}

BranchScore BranchScorer::score(std::optional<int> level) const {
  std::vector<double> angles;
  std::vector<double> dynamic_angles;
  std::vector<double> stretches;
  for (const auto& [branch, reference, model, own_stretches] : samples_) {
    if (level && branch->level != *level) continue;
    stretches.insert(stretches.end(), own_stretches.begin(), own_stretches.end());
    const Vec3 reference_mean = mean_of(reference);
    const Vec3 model_mean = mean_of(model);
    for (std::size_t n = 0; n < reference.size(); ++n) {
      add_angle(reference[n].as<double>(), model[n].as<double>(), angles);
      add_angle(reference[n].as<double>() - reference_mean, model[n].as<double>() - model_mean,
                dynamic_angles);
    }
  }
  if (stretches.empty()) return {};
  const double squares = std::inner_product(stretches.begin(), stretches.end(), stretches.begin(), 0.0);
  return {median(angles), median(dynamic_angles), std::sqrt(squares / static_cast<double>(stretches.size())),
          std::ranges::max(stretches)};
}

ModelCost measure_cost(MotionModel& model, std::span<const MotionInput> inputs, std::size_t segments) {
  const double round = quickest([&] {
    for (const MotionInput& input : inputs) model.advance(input);
  });
  Pose pose(segments);
  return {round / static_cast<double>(inputs.size()), quickest([&] { model.pose(pose); }),
          model.state_bytes()};
}

}  // namespace bough
