#include "sim/models/score.h"

#include <algorithm>
#include <numeric>

#include "core/timers.h"

namespace bough {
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
