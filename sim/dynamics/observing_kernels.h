#pragma once

// The kernels that read a stand between its steps. None changes its motion.

#include "sim/dynamics/stand_kernels.h"

namespace bough {

// N m on the ground in the world's axes, less that of the weight at rest.
BOUGH_KERNEL Vec3f base_moment_of(const CopyRow& copy, const LinkConstants& root, const JointRow& joint,
                                  int lane, bool is_gone) {
  StepConstants k = copy.constants.get(lane);
  Siting siting = copy.siting.get(lane);
  if (is_gone) return siting.load * siting.placed(holding_torque(k, root));
  JointState now = joint.now.get(lane);
  Mat3f torque_map =
      then_turned(JointTurn(copy.roots.get(lane).angle).turn(), JointTurn(now.angle).torque_map());
  return -siting.load *
         siting.placed(joint_torque(k, root, torque_map, effective_angle(k, now, joint.rate.get(lane))));
}

// N in the world's axes. The copy has `width` lanes from `lane` on.
BOUGH_KERNEL Vec3f drag_of(const CopyRow& copy, int lane, int width) {
  Vec3f sum;
  for (int n = 0; n < width; ++n) sum += copy.drag.get(lane + n);
  Siting siting = copy.siting.get(lane);
  return siting.load * (siting.axes * sum);
}

// A copy's greatest, as in its CopyRow.
struct Extremes {
  float square_turn, overload, tilt;
};

BOUGH_KERNEL Extremes extremes_of(const CopyRow& copy, int lane, int width) {
  Extremes found{0, 0, copy.roots.get(lane).widest};
  for (int n = lane; n < lane + width; ++n) {
    found.square_turn = Largest::combine(found.square_turn, copy.widest_turn.get(n));
    found.overload = max(found.overload, copy.overload.get(n));
  }
  return found;
}

// So that a GPU need send no more.
struct FindExtremes {
  StandView stand;
  Extremes* extremes;

  template <class Team>
  BOUGH_KERNEL void operator()(Team team, int batch) const {
    team.first(stand.copies_in(batch), [&](int lane) BOUGH_LANE {
      extremes[stand.first_copy(batch) + lane] = extremes_of(stand.copy_rows[batch], lane, stand.width);
    });
  }
};

// A pair of gauges along the grain, on the sides of a stem that face the world's +x and +y. They read zero at
// rest, and tension is positive. The moment varies linearly between the joints at a segment's two ends.
struct StrainGauge {
  std::array<int, 2> links{};
  std::array<Mat3f, 2> per_angle{};  // 1/rad: for each of those joints, x and y in the first two rows
};

// What instruments on each copy would read. Lists run copy by copy, and vectors are in the world's axes.
struct ObserveStand {
  StandView stand;
  LinkConstants root;
  StepLoad load;  // of the last step
  int link_count, tip_count, point_count, gauge_count;
  int top;  // a segment, as these are
  const int *tips, *points;
  const StrainGauge* gauges;
  Lanes<SegmentPose>* mean_pose;  // as segment_states, in the model's axes; may be null
  float mean_share;               // of this pose in that

  Vec3f *displacement, *drag, *base_moment, *root_tilt, *strain, *top_wind, *local_wind;
  Vec3f* widest_turn;  // in x
  Vec3f* joint_angle;  // null, or in the model's axes

  template <class Team>
  BOUGH_KERNEL void operator()(Team team, int batch) const {
    // The predicted twists are not needed between steps.
    ScratchRow* ends = stand.scratch_of(batch);
    if (tip_count > 0 || mean_pose != nullptr) {
      walk(stand, team, batch, [&](const auto& rows) BOUGH_LANE {
        rows.pose([&](int row, int lane, const SegmentPose& pose)
                      BOUGH_LANE { ends[row].predicted.set(lane, {pose.start, pose.end}); });
      });
    }
    const Lanes<float>& turns = pinned(stand.copy_rows[batch].widest_turn);
    for (int row = 0; mean_pose != nullptr && row < stand.segment_rows; ++row) {
      Lanes<SegmentPose>& means = pinned(mean_pose[std::ptrdiff_t{batch} * stand.segment_rows + row]);
      const Lanes<Twist>& poses = pinned(ends[row].predicted);
      team.each([&](int lane) BOUGH_LANE {
        SegmentPose mean = means.get(lane);
        Twist pose = poses.get(lane);
        // The frames of a run that diverges are kept, and so must their mean be.
        const bool is_sound = turns.get(lane) <= square(static_cast<float>(pi));
        const auto towards = [&](const Vec3f& from, const Vec3f& to) BOUGH_LANE {
          return from + mean_share * Vec3f{is_sound ? to.x - from.x : 0, is_sound ? to.y - from.y : 0,
                                           is_sound ? to.z - from.z : 0};
        };
        means.set(lane, {towards(mean.start, pose.angular), towards(mean.end, pose.linear)});
      });
    }
    team.meet();
    team.first(stand.copies_in(batch), [&](int lane) BOUGH_LANE { read_copy(batch, lane); });
    read_lists(team, batch, ends);
  }

  BOUGH_KERNEL Vec3f angle_of(int batch, int lane, int link) const {
    const Slot slot = stand.link_slots[link];
    return stand.joints_of(batch)[slot.row].now.get(slot.lane + lane).angle;
  }

  BOUGH_KERNEL Vec3f wind_at(int batch, int lane, int segment) const {
    const Slot slot = stand.segment_slots[segment];
    const Mat3f axes = stand.copy_rows[batch].siting.get(lane).axes;
    return axes *
           load.felt(stand.segments_of(batch)[slot.row].wind.get(slot.lane + lane), load.mean_wind * axes);
  }

  BOUGH_KERNEL void read_copy(int batch, int lane) const {
    const CopyRow& row = stand.copy_rows[batch];
    const std::ptrdiff_t copy = stand.first_copy(batch) + lane;
    drag[copy] = drag_of(row, lane, stand.width);
    base_moment[copy] =
        base_moment_of(row, root, stand.joints_of(batch)[0], lane, stand.is_gone(batch, 0, lane));
    root_tilt[copy] = row.siting.get(lane).axes * row.roots.get(lane).angle;
    top_wind[copy] = wind_at(batch, lane, top);
    widest_turn[copy].x = extremes_of(row, lane, stand.width).square_turn;
  }

  template <class Team>
  BOUGH_KERNEL void read_lists(Team team, int batch, const ScratchRow* ends) const {
    const std::ptrdiff_t first = stand.first_copy(batch);
    stand.for_each_copy(team, batch, tip_count, [&](int lane, int n) BOUGH_LANE {
      const Slot slot = stand.segment_slots[tips[n]];
      displacement[(first + lane) * tip_count + n] = stand.copy_rows[batch].siting.get(lane).placed(
          ends[slot.row].predicted.get(slot.lane + lane).linear);
    });
    stand.for_each_copy(team, batch, point_count, [&](int lane, int n) BOUGH_LANE {
      local_wind[(first + lane) * point_count + n] = wind_at(batch, lane, points[n]);
    });
    stand.for_each_copy(team, batch, gauge_count, [&](int lane, int n) BOUGH_LANE {
      const StrainGauge& gauge = gauges[(first + lane) * gauge_count + n];
      Vec3f sum;
      for (int end = 0; end < 2; ++end) {
        const Slot slot = stand.link_slots[gauge.links[end]];
        const float kept = stand.is_gone(batch, slot.row, slot.lane + lane) ? 0 : 1;
        sum += kept * (gauge.per_angle[end] * angle_of(batch, lane, gauge.links[end]));
      }
      strain[(first + lane) * gauge_count + n] = sum;
    });
    stand.for_each_copy(team, batch, joint_angle == nullptr ? 0 : link_count,
                        [&](int lane, int n) BOUGH_LANE {
                          joint_angle[(first + lane) * link_count + n] = angle_of(batch, lane, n);
                        });
  }
};

// Takes each segment's Flutter, in x and y, on by `elapsed` s in the wind that it now meets.
struct FlutterLeaves {
  StandView stand;
  StepLoad load;
  float elapsed;
  const Vec3f* from;
  Vec3f* to;

  template <class Team>
  BOUGH_KERNEL void operator()(Team team, int batch) const {
    stand.for_each_copy(team, batch, stand.segments, [&](int lane, int segment) BOUGH_LANE {
      const Vec3f mean_wind = load.mean_wind * stand.copy_rows[batch].siting.get(lane).axes;
      const std::ptrdiff_t n = std::ptrdiff_t{stand.first_copy(batch) + lane} * stand.segments + segment;
      const Slot slot = stand.segment_slots[segment];
      const SegmentRow& row = stand.segments_of(batch)[slot.row];
      const Vec3f wind =
          load.felt(row.wind.get(slot.lane + lane), mean_wind) - row.now.get(slot.lane + lane).velocity;
      const Flutter next = fluttered({from[n].x, from[n].y}, stand.leaves, norm(wind), elapsed);
      to[n] = {next.phase, next.amplitude, 0};
    });
  }
};

}  // namespace bough
