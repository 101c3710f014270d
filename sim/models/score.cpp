#include "sim/models/score.h"

#include <algorithm>

namespace bough {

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

}  // namespace bough
