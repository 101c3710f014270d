#pragma once

#include "sim/dynamics/air_load.h"
#include "sim/motion/motion_model.h"
#include "sim/tree/link_matrix.h"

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
    float gain;
    Vec3f offset, half_span, axis;
    DragFactors drag;
    Vec3f textbook;  // kg m: its branch's length along that branch, times its own mass
  };
  // What the segments round a station share.
  struct Air {
    Vec3f wind;
    float leaves = 0;  // m/s: their force over their drag factor and the wind
    float streamlining = 1;
  };

  void read_air(std::span<const Vec3f> wind);
  void load_by_drag();
  void load_by_textbook();

  Moment moment_;
  LeafResponse leaves_;
  float half_streamlining_;
  LinkFactors stiffness_;
  std::vector<Lever> levers_;
  std::vector<Air> air_;
  std::vector<Vec3f> carried_;  // N, on a link's children
  std::vector<Vec3f> couples_;  // N m, on a link itself
  std::vector<double> turns_;
};

}  // namespace bough
