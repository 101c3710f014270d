#include "sim/models/bend_average.h"

namespace bough {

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
