#pragma once

#include "sim/dynamics/air_load.h"
#include "sim/models/motion_model.h"

namespace bough {

// Each joint's angle if it gave way at once to the wind's moment: angle = N / C, with each child's moment
// passed to its parent. N is taken on the tree at rest, and includes that of the weight that the bend moves.
class StaticAngles {
 public:
  // The parameters that it reads.
  static std::vector<ParameterSpec> declare(Moment moment);

  StaticAngles(const ModelContext& context, const Parameters& parameters, Moment moment);

  // rad, a rotation vector for each link.
  void solve(std::span<const Vec3f> wind, std::span<Vec3f> angles);

 private:
  struct Lever {
    int parent, station;
    Vec3f offset, half_span, axis;
    DragFactors drag;
    Vec3f textbook;  // kg m: its branch's length along that branch, times its own mass
  };
  struct Joint {
    Mat3f compliance, drift;  // see LinkFactors
    float gain;
  };
  // What the segments round a station share.
  struct Air {
    Vec3f wind;
    float leaves = 0;  // m/s: their force over their drag factor and the wind
    float streamlining = 1;
  };
  // Of a link and all beyond it.
  struct Load {
    Vec3f force, moment;
  };

  void read_air(std::span<const Vec3f> wind);
  Load own_load(const Lever& lever) const;
  void pass_loads_down();
  void turn_joints(std::span<Vec3f> angles);

  Moment moment_;
  LeafResponse leaves_;
  float half_streamlining_;
  std::vector<Lever> levers_;
  std::vector<Joint> joints_;
  std::vector<Air> air_;
  // The ground comes first in these.
  std::vector<Load> loads_;
  std::vector<Vec3f> rotations_;
};

}  // namespace bough
