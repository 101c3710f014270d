#include "sim/models/bone_model.h"

#include <algorithm>
#include <map>

#include "sim/models/branch_shape.h"

namespace bough {
namespace {

// Calls take(station, share) for the nearest few, by the inverse square of their distance.
template <class Take>
void blend_stations(const Stations& stations, const Vec3& point, const Take& take) {
  std::array<std::pair<float, int>, 4> nearest{};  // weights, falling
  for (int n = 0; n < std::ssize(stations); ++n) {
    const Vec3f apart = stations.places()[n] - point.as<float>();
    const float weight = 1 / (dot(apart, apart) + 1e-10F);
    if (weight <= nearest.back().first) continue;
    nearest.back() = {weight, n};
    std::ranges::sort(nearest, std::greater());
  }
  double sum = 0;
  for (const auto& [weight, station] : nearest) sum += weight;
  for (const auto& [weight, station] : nearest) take(station, weight / sum);
}

}  // namespace

Rigging::Rigging(const ModelContext& context, std::int64_t most)
    : plant(
          bones_for(std::array{PlacedTree{&context.tree, {}}}, static_cast<int>(most), context.air_density)) {
  std::map<std::pair<int, int>, double> weights;
  std::vector<double> sums(plant.bones.size());
  const auto add = [&](int bone, const Vec3& point, double weight) {
    blend_stations(context.stations, point,
                   [&](int station, double share) { weights[{bone, station}] += share * weight; });
    sums[bone] += weight;
  };
  const std::vector<DragFactors> drag = segment_drag_factors(context);
  constexpr double usual_folding = 0.4;
  for (std::size_t n = 0; n < drag.size(); ++n)
    add(plant.segments[n].bone, context.tree.skeleton[n].middle(),
        drag[n].wood + usual_folding * drag[n].leaves);
  for (int bone = 0; bone < std::ssize(sums); ++bone) {
    if (sums[bone] == 0) add(bone, plant.bones[bone].pivot, 1);
  }
  for (const auto& [pair, weight] : weights)
    shares.push_back({pair.first, pair.second, static_cast<float>(weight / sums[pair.first])});
}

void Rigging::read_winds(std::span<const Vec3f> stations, std::span<Vec3f> bones) const {
  std::ranges::fill(bones, Vec3f{});
  for (const auto& [bone, station, weight] : shares) bones[bone] += weight * stations[station];
}

void BoneModel::pose(std::span<SegmentPose> pose) {
  pose_bones(poses_);
  for (std::size_t n = 0; n < pose.size(); ++n) {
    const Bones::Segment& own = rigging_->plant.segments[n];
    pose[n] = {moved(skeleton_[n].start, own.bone, own.start), moved(skeleton_[n].end, own.bone, own.end)};
  }
}

void BoneModel::ends(std::span<const int> segments, std::span<Vec3f> ends) {
  pose_bones(poses_);
  std::ranges::transform(segments, ends.begin(), [&](int n) {
    const Bones::Segment& own = rigging_->plant.segments[n];
    return moved(skeleton_[n].end, own.bone, own.end);
  });
}

Vec3f BoneModel::moved(const Vec3& point, int bone, const Flex& flex) const {
  return poses_[bone].displacement((point - bones()[bone].pivot).as<float>(), flex);
}

}  // namespace bough
