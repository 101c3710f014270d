#include "sim/models/mean_pose.h"

#include <algorithm>

namespace bough {
namespace {

class MeanPose : public MotionModel {
 public:
  MeanPose(const ModelContext& context, const Parameters& parameters)
      : pose_(pose_from(parameters.list("mean", 6 * context.tree.skeleton.size()))) {}

  void advance(const MotionInput& /*input*/) override {}
  void pose(std::span<SegmentPose> pose) override { std::ranges::copy(pose_, pose.begin()); }
  void ends(std::span<const int> segments, std::span<Vec3f> ends) override {
    std::ranges::transform(segments, ends.begin(), [&](int segment) { return pose_[segment].end; });
  }

 private:
  Pose pose_;
};

void take_mean(const ModelContext& /*context*/, const StaticBend& bend, Parameters& parameters) {
  Parameter mean{"mean", "m", {}, {bend.pose.size(), 2, 3}};
  append_pose(bend.pose, mean.values);
  parameters.set(std::move(mean));
}

}  // namespace

const ModelKind mean_pose_kind{.name = "mean_pose", .make = make_as<MeanPose>, .guess = take_mean};

void append_pose(const Pose& pose, std::vector<double>& values) {
  for (const auto& [start, end] : pose)
    values.insert(values.end(), {start.x, start.y, start.z, end.x, end.y, end.z});
}

Pose pose_from(std::span<const double> values) {
  const auto point = [&](std::size_t at) {
    return Vec3{values[at], values[at + 1], values[at + 2]}.as<float>();
  };
  Pose pose(values.size() / 6);
  for (std::size_t n = 0; n < pose.size(); ++n) pose[n] = {point(6 * n), point(6 * n + 3)};
  return pose;
}

void PoseAverage::add(const Pose& pose) {
  ++frames_;
  for (std::size_t n = 0; n < pose.size(); ++n) {
    sums_[n].start += pose[n].start.as<double>();
    sums_[n].end += pose[n].end.as<double>();
  }
}

Pose PoseAverage::mean() const {
  const double frames = max(frames_, 1.0);
  Pose pose;
  for (const auto& [start, end] : sums_)
    pose.push_back({(start / frames).as<float>(), (end / frames).as<float>()});
  return pose;
}

void WindAverage::add(const MotionInput& input) {
  ++frames_;
  weather_ += input.weather.as<double>();
  for (std::size_t n = 0; n < sums_.size(); ++n) {
    sums_[n].velocity += input.wind[n].as<double>();
    sums_[n].square_speed += dot(input.wind[n], input.wind[n]);
  }
}

StaticBend WindAverage::bend(Pose mean_pose, std::vector<int> tips) const {
  const double frames = max(frames_, 1.0);
  StaticBend bend{
      .pose = std::move(mean_pose), .weather = (weather_ / frames).as<float>(), .tips = std::move(tips)};
  for (const auto& [velocity, square_speed] : sums_)
    bend.wind.push_back((std::sqrt(square_speed / frames) * normalized(velocity)).as<float>());
  return bend;
}

}  // namespace bough
