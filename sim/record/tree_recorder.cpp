#include "sim/record/tree_recorder.h"

#include <algorithm>

#include "sim/record/layout.h"
#include "sim/record/tree_description.h"

namespace bough {
namespace {

constexpr auto rounded = TimeSeries::Precision::rounded;

}  // namespace

TreeRecorder::TreeRecorder(hdf5::File& file, TimeSeries& series, const Scene& scene, std::size_t index)
    : tree_(scene.trees[index]),
      tips_(spread_tips(tree_.skeleton, static_cast<int>(scene.experiment.record.tips))),
      leafy_(leafy_segments(tree_)),
      top_(std::ranges::max(tips_, {}, [&](int tip) { return tree_.skeleton[tip].end.z; })),
      kinematics_(tree_.linkage),
      ambient_(scene, tree_, AmbientWind::Part::whole),
      displacement_(
          series.add<Vec3f>(model_path(tree_.name, reference_model) + "/displacement", {tips_.size()}, "m")),
      top_wind_(series.add<Vec3f>(tree_path(tree_.name) + "/top_wind", {}, "m/s")),
      branch_wind_(series.add<Vec3f>(tree_path(tree_.name) + "/branches/wind",
                                     {tree_.branching.branches.size()}, "m/s", rounded)),
      angles_(tree_.linkage.links.size()),
      winds_(tree_.branching.branches.size()),
      pose_sums_(tree_.skeleton.size()),
      wind_sums_(winds_.size()) {
  const std::string path = tree_path(tree_.name);
  describe_tree(file, tree_, scene.experiment.trees[index].seed);
  file.write(path + "/tracked", tips_, "1");
  for (const Branch& branch : tree_.branching.branches)
    branch_middles_.push_back(branch.middle().as<float>());
  if (!scene.experiment.record.poses) return;
  poses_.emplace(
      PoseDatasets{series.add<Vec3f>(model_path(tree_.name, reference_model) + "/joint_angle",
                                     {angles_.size()}, "rad", rounded),
                   series.add<float>(path + "/leaves/flutter_phase", {leafy_.size()}, "1", rounded),
                   series.add<float>(path + "/leaves/flutter_amplitude", {leafy_.size()}, "rad", rounded)});
}

void TreeRecorder::capture(const TreeDynamics& dynamics, double time) {
  ++frames_;
  capture_pose(dynamics);
  capture_branch_wind(time);
  top_wind_.append_one(dynamics.wind_at(top_));
  if (!poses_) return;
  poses_->joint_angle.append<Vec3f>(angles_);
  capture_flutter(dynamics, *poses_);
}

void TreeRecorder::capture_pose(const TreeDynamics& dynamics) {
  dynamics.joint_angles(angles_);
  const Pose& pose = kinematics_.pose(angles_);
  for (const int tip : tips_) displacement_.append_one(pose[tip].end);
  for (std::size_t n = 0; n < pose.size(); ++n) {
    pose_sums_[n].start += pose[n].start.as<double>();
    pose_sums_[n].end += pose[n].end.as<double>();
  }
}

void TreeRecorder::capture_flutter(const TreeDynamics& dynamics, const PoseDatasets& datasets) {
  for (const int segment : leafy_) {
    const Flutter flutter = dynamics.flutter(segment);
    datasets.flutter_phase.append_one(flutter.phase);
    datasets.flutter_amplitude.append_one(flutter.amplitude);
  }
}

void TreeRecorder::capture_branch_wind(double time) {
  const AmbientWind::Reader ambient = ambient_.at(time);
  for (std::size_t n = 0; n < winds_.size(); ++n) {
    winds_[n] = ambient.at(branch_middles_[n]);
    wind_sums_[n].velocity += winds_[n].as<double>();
    wind_sums_[n].square_speed += dot(winds_[n], winds_[n]);
  }
  branch_wind_.append<Vec3f>(winds_);
}

StaticBend TreeRecorder::static_bend() const {
  const double frames = greater(frames_, 1.0);
  StaticBend bend{.tips = tips_};
  for (const auto& [start, end] : pose_sums_)
    bend.pose.push_back({(start / frames).as<float>(), (end / frames).as<float>()});
  for (const auto& [velocity, square_speed] : wind_sums_) {
    bend.branch_wind.push_back((std::sqrt(square_speed / frames) * normalized(velocity)).as<float>());
  }
  return bend;
}

}  // namespace bough
