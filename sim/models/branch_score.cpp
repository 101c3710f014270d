#include "sim/models/branch_score.h"

#include <algorithm>
#include <numeric>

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

}  // namespace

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

}  // namespace bough
