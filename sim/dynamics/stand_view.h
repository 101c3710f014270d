#pragma once

// A stand's state as kernels see it.

#include "core/reduce.h"
#include "sim/dynamics/pose.h"
#include "sim/dynamics/root_plate.h"
#include "sim/dynamics/schedule.h"

namespace bough {

// A copy's Placement, in floats.
struct Siting {
  Mat3f axes = Mat3f::diagonal(1);
  float scale = 1;
  float load = 1;  // its forces over the model's
  Vec3f base;      // m in the world's axes, from the stand's origin
  float lift = 0;  // m, of the base above the ground

  BOUGH_KERNEL Vec3f placed(const Vec3f& own) const { return scale * (axes * own); }
};

// What the wind at a segment's centre is made of, in m/s in the model's axes. See StepLoad.
struct SegmentWind {
  Vec3f resolved;  // by the solver
  float gain = 0;  // on the rest
  Vec3f earlier_gust, later_gust;
  float profile = 0;  // the mean wind here over that at the reference height
};

// What is the same for all of a stand in one step.
struct StepLoad {
  Vec3f mean_wind;        // m/s in the world's axes at the reference height, less what the solver carries
  float later_share = 0;  // of the two gusts
  float wind_strength = 1, pull_strength = 1;
  bool counts_for_peaks = true;

  // `mean` is mean_wind in the model's axes.
  BOUGH_KERNEL Vec3f felt(const SegmentWind& wind, const Vec3f& mean) const {
    Vec3f gust = wind.earlier_gust + later_share * (wind.later_gust - wind.earlier_gust);
    return wind_strength * (wind.resolved + wind.gain * (gust + wind.profile * mean));
  }
};

// What the air has given a segment since it was last asked.
struct DragSum {
  Vec3f impulse;         // N s
  float resistance = 0;  // kg, the time integral of Drag::resistance
};

struct JointRow {
  Lanes<JointState> now, base;
  Lanes<Vec3f> rate;  // rad/s, of the rotation vector
};

struct SegmentRow {
  Lanes<BodyState> now, base;
  Lanes<DragSum> sum;
  Lanes<SquareMoments> peak;  // at its start, weight included
  Lanes<SegmentWind> wind;
  Lanes<Vec3f> position;  // m, of its centre
};

// One for each batch.
struct CopyRow {
  Lanes<StepConstants> constants;
  Lanes<Siting> siting;
  Lanes<Vec3f> drag;         // N in each lane, at the end of the last step
  Lanes<float> widest_turn;  // rad^2, so far
  Lanes<RootPlate> roots;
  Lanes<float> overload;  // the greatest of its DamageRows' moments over their strength, squared
  bool has_losses = false;
};

// One for each JointRow, if wood can break or be uprooted. A link that is gone keeps its last angle, feels
// nothing and passes nothing on.
struct DamageRow {
  Lanes<SquareMoments> recent;  // the peaks since the host last looked
  Lanes<float> gone;            // 0 or 1
  Lanes<Vec3f> lost_lever;      // kg m: the part of its weight lever that is gone
  Lanes<Vec3f> relief;  // kg m: that, and the carried levers of its lost children, whose torques it held
  bool has_losses = false;
};

// Of the far end of a segment that other trees can push.
struct NodeMotion {
  Vec3f position, velocity;  // m and m/s
};

// What one pass of a step hands to the next.
struct ScratchRow {
  Lanes<Hinge> hinge;
  Lanes<JointResponse> response;
  Lanes<Vec3f> couple;
  Lanes<Twist> predicted;
  Lanes<Vec3f> axis;
  Lanes<Drag> drag;
};

// What a link takes from its parent on the way out.
template <int Width>
struct Inheritance {
  Lanes<Twist, Width> change;
  Lanes<Frame, Width> frame;
};

// Rows run batch by batch.
struct StandView {
  int width, row_count, segment_rows, places;  // as in Schedule
  int copies, segments;
  int parts;
  const int* part_starts;
  const Schedule::Row* rows;
  const Schedule::Join *starts, *forks;
  const Schedule::Cell* cells;
  const Slot *link_slots, *segment_slots;  // the second count segment rows
  const void* links;                       // Lanes<LinkConstants, width> for each row
  LeafResponse leaves;
  CopyRow* copy_rows;
  JointRow* joint_rows;
  SegmentRow* segment_states;
  Lanes<Tug>* tugs;  // as segment_states; null until something pulls
  std::byte* scratch;
  std::size_t scratch_stride;  // zero if it is one thread's

  DamageRow* damage_rows;       // as joint_rows, or null
  float square_bend_per_twist;  // as in Wood; zero if nothing breaks
  Anchorage anchorage;
  const int* node_row_of;  // for each row, -1 if it has no node; null with no contact
  int node_rows;
  Lanes<NodeMotion>* node_motions;
  const Lanes<Vec3f>* node_forces;  // N

  BOUGH_KERNEL int first_copy(int batch) const { return batch * (lane_count / width); }
  BOUGH_KERNEL int copies_in(int batch) const { return min(lane_count / width, copies - first_copy(batch)); }
  // Calls body(a copy's first lane, n) for each copy in the batch and each n up to `count`.
  template <class Team, class Body>
  BOUGH_KERNEL void for_each_copy(Team team, int batch, int count, const Body& body) const {
    if (width > 1) return team.share(count, [&](int n) BOUGH_LANE { body(0, n); });
    team.first(copies_in(batch), [&](int lane) BOUGH_LANE {
      for (int n = 0; n < count; ++n) body(lane, n);
    });
  }
  BOUGH_KERNEL JointRow* joints_of(int batch) const { return joint_rows + std::ptrdiff_t{batch} * row_count; }
  BOUGH_KERNEL SegmentRow* segments_of(int batch) const {
    return segment_states + std::ptrdiff_t{batch} * segment_rows;
  }
  BOUGH_KERNEL DamageRow* damage_of(int batch) const {
    return damage_rows == nullptr ? nullptr : damage_rows + std::ptrdiff_t{batch} * row_count;
  }
  BOUGH_KERNEL bool is_gone(int batch, int row, int lane) const {
    return damage_rows != nullptr && damage_of(batch)[row].gone.get(lane) > 0;
  }
  BOUGH_KERNEL ScratchRow* scratch_of(int batch) const {
    return reinterpret_cast<ScratchRow*>(scratch + batch * scratch_stride);
  }

  // The joins' places follow the scratch rows.
  static std::size_t scratch_bytes(const Schedule& schedule) {
    const std::size_t joins = (sizeof(ArticulatedBody) + sizeof(Inheritance<1>)) * schedule.places;
    return sizeof(ScratchRow) * (schedule.row_count() + 1) +
           (joins + 63) / 64 * 64 * (lane_count / schedule.width);
  }
};

}  // namespace bough
