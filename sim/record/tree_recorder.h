#pragma once

#include "sim/coupling/ambient_wind.h"
#include "sim/dynamics/tree_dynamics.h"
#include "sim/motion/motion_model.h"
#include "sim/record/series.h"

namespace bough {

// Records one tree's physical motion, and the wind that the cheap models will be given.
class TreeRecorder {
 public:
  TreeRecorder(hdf5::File& file, TimeSeries& series, const Scene& scene, std::size_t index);

  void capture(const TreeDynamics& dynamics, double time);
  // Over the frames so far.
  StaticBend static_bend() const;

 private:
  struct PoseSum {
    Vec3 start, end;
  };
  struct WindSum {
    Vec3 velocity;
    double square_speed = 0;
  };
  struct PoseDatasets {
    TimeSeries::Dataset &joint_angle, &flutter_phase, &flutter_amplitude;
  };

  void capture_pose(const TreeDynamics& dynamics);
  void capture_flutter(const TreeDynamics& dynamics, const PoseDatasets& datasets);
  void capture_branch_wind(double time);

  const Tree& tree_;
  std::vector<int> tips_, leafy_;
  int top_;
  Kinematics kinematics_;
  AmbientWind ambient_;
  std::vector<Vec3f> branch_middles_;

  TimeSeries::Dataset &displacement_, &top_wind_, &branch_wind_;
  std::optional<PoseDatasets> poses_;

  std::vector<Vec3f> angles_, winds_;
  double frames_ = 0;
  std::vector<PoseSum> pose_sums_;
  std::vector<WindSum> wind_sums_;
};

}  // namespace bough
