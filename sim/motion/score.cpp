#include "sim/motion/score.h"

namespace bough {

void Scorer::Moments::add(const Vec3& value, double count) {
  const Vec3 step = value - mean;
  mean += step / count;
  deviations += dot(step, value - mean);
}

void Scorer::add_frame(std::span<const Vec3f> reference, std::span<const Vec3f> model) {
  ++frames_;
  for (std::size_t tip = 0; tip < reference_.size(); ++tip) {
    const Vec3 d = reference[tip].as<double>();
    const Vec3 m = model[tip].as<double>();
    reference_[tip].add(d, frames_);
    model_[tip].add(m, frames_);
    difference_[tip].add(m - d, frames_);
  }
}

Scorer::RootMeanSquare Scorer::over_tips(const std::vector<Moments>& tips) const {
  if (frames_ == 0 || tips.empty()) return {0, 0};
  double variance = 0;
  double square_mean = 0;
  for (const Moments& tip : tips) {
    variance += tip.deviations / frames_;
    square_mean += dot(tip.mean, tip.mean);
  }
  const auto count = static_cast<double>(tips.size());
  return {std::sqrt((square_mean + variance) / count), std::sqrt(variance / count)};
}

Score Scorer::score() const {
  const auto ratio = [](double a, double b) { return b > 0 ? std::optional(a / b) : std::nullopt; };
  const RootMeanSquare reference = over_tips(reference_);
  const RootMeanSquare difference = over_tips(difference_);
  return {ratio(difference.whole, reference.whole),
          ratio(difference.about_mean, reference.about_mean),
          ratio(over_tips(model_).about_mean, reference.about_mean),
          difference.whole,
          reference.whole,
          reference.about_mean};
}

}  // namespace bough
