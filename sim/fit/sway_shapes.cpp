#include "sim/fit/sway_shapes.h"

namespace bough {
namespace {

using algebra::Floats;
using Eigen::Index;

// Sirovich's method of snapshots. Each shape is a mix of whole poses, so that it reaches every segment.
SwayShapes principal_shapes(const Floats& whole, const Floats& at_tips, int most) {
  // Of the first shape's variance: floats hold nothing below.
  constexpr double noise = 1e-7;
  const auto [variances, vectors] = algebra::eigenpairs(algebra::gram(at_tips.transpose()));
  Index count = 0;
  while (count < min<Index>(most, variances.size()) && variances[count] > noise * variances[0] + 1e-30)
    ++count;
  const Eigen::VectorXd sizes = variances.head(count).cwiseSqrt();
  const Floats mix = (vectors.leftCols(count) * sizes.cwiseInverse().asDiagonal()).cast<float>();
  return {algebra::times(whole, mix), algebra::times(at_tips, mix), sizes};
}

void put(Floats& matrix, Index row, Index column, const Vec3f& value) {
  matrix.block<3, 1>(row, column) << value.x, value.y, value.z;
}

float tip_scale(const TrainingData& training) {
  return 1 / std::sqrt(static_cast<float>(training.bend.tips.size()));
}

}  // namespace

SwayShapes shapes_of(const TrainingData& training, int most) {
  const Pose& mean = training.bend.pose;
  Floats whole(6 * std::ssize(mean), std::ssize(training.snapshots));
  for (Index column = 0; column < whole.cols(); ++column) {
    for (Index n = 0; n < std::ssize(mean); ++n) {
      put(whole, 6 * n, column, training.snapshots[column][n].start - mean[n].start);
      put(whole, 6 * n + 3, column, training.snapshots[column][n].end - mean[n].end);
    }
  }
  whole /= std::sqrt(static_cast<float>(whole.cols()));
  Floats at_tips(3 * std::ssize(training.bend.tips), whole.cols());
  for (Index n = 0; n < std::ssize(training.bend.tips); ++n)
    at_tips.middleRows<3>(3 * n) =
        tip_scale(training) * whole.middleRows<3>(6 * Index{training.bend.tips[n]} + 3);
  return principal_shapes(whole, at_tips, most);
}

SwayShapes shared_shapes(std::span<const SwayShapes> sets, int most) {
  Index columns = 0;
  for (const SwayShapes& set : sets) columns += set.sizes.size();
  Floats whole(sets.front().whole.rows(), columns);
  Floats at_tips(sets.front().at_tips.rows(), columns);
  Index column = 0;
  for (const SwayShapes& set : sets) {
    for (Index n = 0; n < set.sizes.size(); ++n, ++column) {
      const auto weight = static_cast<float>(set.sizes[n] / set.sizes.norm());
      whole.col(column) = weight * set.whole.col(n);
      at_tips.col(column) = weight * set.at_tips.col(n);
    }
  }
  return principal_shapes(whole, at_tips, most);
}

Floats tip_sway(const TrainingData& training, std::size_t episode) {
  const std::vector<int>& tips = training.bend.tips;
  Floats sway(3 * std::ssize(tips), static_cast<Index>(training.counted_frames()));
  for (Index column = 0; column < sway.cols(); ++column) {
    const std::span<const Vec3f> ends = training.tips(episode, training.lead_in() + column);
    for (Index n = 0; n < std::ssize(tips); ++n)
      put(sway, 3 * n, column, ends[n] - training.bend.pose[tips[n]].end);
  }
  return tip_scale(training) * sway;
}

}  // namespace bough
