#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "sim/dynamics/pose.h"
#include "sim/tree/tree.h"

namespace bough {

// The physical motion, against which the cheap models are scored.
inline constexpr std::string_view reference_model = "rigid_body";

// What a game knows at one frame.
struct MotionInput {
  double time = 0;                     // s
  std::span<const Vec3f> branch_wind;  // m/s, undisturbed, at the middle of each branch at rest
};

// The physical tree's static bend, which is all that an unfitted model may learn from it.
struct StaticBend {
  Pose pose;                       // the mean over time
  std::vector<Vec3f> branch_wind;  // in the mean direction, at the root mean square speed
  std::vector<int> tips;           // the segments whose ends are to match
};

// A cheap stand-in for a tree's physics. To add one, write a file and add a line to motion_model.cpp.
class MotionModel {
 public:
  struct Parameter {
    std::string_view name, unit;
    std::vector<double> values;
  };

  MotionModel() = default;
  MotionModel(const MotionModel&) = delete;
  MotionModel& operator=(const MotionModel&) = delete;
  virtual ~MotionModel() = default;

  // Frames come in order.
  virtual void advance(const MotionInput& input) = 0;
  virtual SegmentPose pose(int segment) const = 0;
  // With the tree and the wind, enough to repeat the motion.
  virtual std::vector<Parameter> parameters() const = 0;
};

// The reference first, and then the cheap models.
std::vector<std::string_view> model_names();

// A cheap model, unfitted. The tree must outlive it.
std::unique_ptr<MotionModel> make_model(std::string_view name, const Tree& tree, const StaticBend& bend);

}  // namespace bough
