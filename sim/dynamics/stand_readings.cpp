// What the host reads of a stand's state: its soundness, pose, loads and stresses.

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "sim/dynamics/stand_dynamics.h"

namespace bough {

bool StandDynamics::is_sound(std::size_t copy) const {
  const auto [batch, first] = slot_of(copy);
  const Lanes<float>& turns = copy_rows_.read(batch, 1, copy_rows_on_host_).front().widest_turn;
  for (int lane = first; lane < first + schedule_.width; ++lane) {
    if (!(turns.get(lane) <= square(pi))) return false;
  }
  return true;
}

std::span<const Extremes> StandDynamics::read_extremes() const {
  all_batches().run(FindExtremes{view({}), extremes_.data()});
  return extremes_.read(0, extremes_.size(), extremes_on_host_);
}

void StandDynamics::require_sound() const {
  for (std::size_t copy = 0; const Extremes& own : read_extremes()) require_sound(copy++, own.square_turn);
}

void StandDynamics::require_sound(std::size_t copy, float square_turn) const {
  if (square_turn <= square(pi)) return;
  const Placement& own = copies_[copy];
  throw Divergence(fmt::format(
      "a joint of tree {}{} bent past half a turn. Its wood is too weak for this load, or run.dt is too long",
      in_quotes(tree_->name),
      copies_.size() > 1 || own.base != origin_
          ? fmt::format(" at [{:.2f}, {:.2f}], of scale {:.2f},", own.base.x, own.base.y, own.scale)
          : ""));
}

void StandDynamics::joint_angles(std::size_t copy, std::span<Vec3f> angles) const {
  const auto [batch, first] = slot_of(copy);
  const std::size_t count = schedule_.row_count();
  std::vector<JointRow> room;
  const std::span<const JointRow> rows = joint_rows_.read(batch * count, count, room);
  for (std::size_t n = 0; n < angles.size(); ++n)
    angles[n] = rows[schedule_.slots[n].row].now.get(first + schedule_.slots[n].lane).angle;
}

Pose StandDynamics::pose(std::size_t copy) const {
  std::vector<Vec3f> angles(schedule_.slots.size());
  joint_angles(copy, angles);
  return Kinematics(tree_->linkage).pose(angles, {root_tilt(copy)});
}

Pose StandDynamics::pose_in(std::span<const Lanes<SegmentPose>> rows, std::size_t copy) const {
  const auto [batch, first] = slot_of(copy);
  Pose pose;
  pose.reserve(segment_slots_.size());
  for (const auto [row, lane] : segment_slots_)
    pose.push_back(rows[std::size_t{1} * batch * schedule_.segment_rows + row].get(first + lane));
  return pose;
}

Vec3 StandDynamics::drag(std::size_t copy) const {
  const auto [batch, lane] = slot_of(copy);
  return drag_of(copy_row(batch), lane, schedule_.width).as<double>();
}

Vec3 StandDynamics::base_moment(std::size_t copy) const {
  const auto [batch, lane] = slot_of(copy);
  JointRow joint;
  joint_rows_.download({&joint, 1}, std::size_t{1} * batch * schedule_.row_count());
  DamageRow damage;
  if (damage_rows_.size() > 0)
    damage_rows_.download({&damage, 1}, std::size_t{1} * batch * schedule_.row_count());
  return base_moment_of(copy_row(batch), root_, joint, lane, damage.gone.get(lane) > 0).as<double>();
}

Vec3f StandDynamics::root_tilt(std::size_t copy) const {
  const auto [batch, lane] = slot_of(copy);
  return copy_row(batch).roots.get(lane).angle;
}

StressRatios StandDynamics::ratios_of(std::size_t copy, std::size_t segment,
                                      const SquareMoments& moments) const {
  const Wood& wood = tree_->wood;
  const double strength =
      wood.bending_strength() * copies_[copy].girth * tree_->skeleton[segment].section_modulus();
  return {static_cast<float>(std::sqrt(moments.bend) / strength),
          static_cast<float>(wood.bend_per_twist() * std::sqrt(moments.twist) / strength)};
}

std::vector<StressRatios> StandDynamics::peak_stress_ratios(std::size_t copy) const {
  const auto [batch, first] = slot_of(copy);
  const std::size_t count = schedule_.segment_rows;
  std::vector<SegmentRow> room;
  const std::span<const SegmentRow> rows = segment_rows_.read(batch * count, count, room);
  std::vector<StressRatios> ratios;
  ratios.reserve(segment_slots_.size());
  for (const auto [row, lane] : segment_slots_)
    ratios.push_back(ratios_of(copy, ratios.size(), rows[row].peak.get(first + lane)));
  return ratios;
}

std::vector<StressRatios> StandDynamics::take_recent_stress_ratios(std::size_t copy) {
  const Slot own = slot_of(copy);
  const std::size_t count = schedule_.row_count();
  std::vector<StressRatios> ratios;
  ratios.reserve(segment_slots_.size());
  damage_rows_.edit(own.row * count, count, [&](std::span<DamageRow> rows) {
    for (const int link : tree_->linkage.link_of_segment) {
      const auto [row, lane] = schedule_.slots[link];
      ratios.push_back(ratios_of(copy, ratios.size(), rows[row].recent.get(own.lane + lane)));
      rows[row].recent.set(own.lane + lane, {});
    }
  });
  copy_rows_.edit(own.row, 1, [&](std::span<CopyRow> row) {
    for (int lane = 0; lane < schedule_.width; ++lane) row.front().overload.set(own.lane + lane, 0);
  });
  return ratios;
}

void StandDynamics::read_conditions(std::span<Condition> conditions) const {
  const std::span<const Extremes> extremes = read_extremes();
  for (std::size_t copy = 0; copy < copies_.size(); ++copy) {
    const auto [square_turn, overload, tilt] = extremes[copy];
    require_sound(copy, square_turn);
    conditions[copy] = {overload >= square(copies_[copy].girth), tilt > anchorage_.giving_way,
                        tilt > Anchorage::torn_out};
  }
}

std::vector<SegmentMotion> StandDynamics::segment_motions(std::size_t copy, const StepLoad& load) const {
  const auto [batch, first] = slot_of(copy);
  const Placement& own = copies_[copy];
  const std::size_t count = schedule_.segment_rows;
  std::vector<SegmentRow> room;
  const std::span<const SegmentRow> rows = segment_rows_.read(batch * count, count, room);
  const Vec3f mean_wind = load.mean_wind * own.axes.as<float>();
  std::vector<SegmentMotion> motions;
  motions.reserve(segment_slots_.size());
  for (const auto [row, lane] : segment_slots_) {
    const BodyState body = rows[row].now.get(first + lane);
    motions.push_back({own.axes * body.velocity.as<double>(),
                       own.bulk() * own.placed(body.momentum.as<double>()),
                       own.axes * load.felt(rows[row].wind.get(first + lane), mean_wind).as<double>()});
  }
  return motions;
}

Vec3f StandDynamics::strain(std::size_t copy, const StrainGauge& gauge) const {
  const auto [batch, first] = slot_of(copy);
  Vec3f sum;
  for (std::size_t end = 0; end < 2; ++end) {
    const auto [row, lane] = schedule_.slots[gauge.links[end]];
    const std::size_t index = std::size_t{1} * batch * schedule_.row_count() + row;
    JointRow joint;
    joint_rows_.download({&joint, 1}, index);
    DamageRow damage;
    if (damage_rows_.size() > 0) damage_rows_.download({&damage, 1}, index);
    if (damage.gone.get(first + lane) == 0) sum += gauge.per_angle[end] * joint.now.get(first + lane).angle;
  }
  return sum;
}

StrainGauge StandDynamics::gauge_at(std::size_t copy, double height) const {
  const Placement& own = copies_[copy];
  const std::optional<StemPoint> point = stem_at(*tree_, height / own.scale);
  if (!point) return {.per_angle = {Mat3f::diagonal(std::numeric_limits<float>::quiet_NaN())}};

  const Cylinder& cylinder = tree_->skeleton[point->segment];
  const double per_moment =
      own.girth * cylinder.radius /
      (tree_->wood.youngs_modulus * cylinder.stiffness_factor * cylinder.second_moment());
  const Mat3 sides{normalized(cross(own.axes.x, cylinder.direction())),
                   normalized(cross(own.axes.y, cylinder.direction()))};
  const std::vector<Link>& links = tree_->linkage.links;
  StrainGauge gauge;
  const auto mount = [&](std::size_t end, std::ptrdiff_t link, double share) {
    gauge.links[end] = static_cast<int>(link);
    gauge.per_angle[end] = (share * per_moment * (sides * links[link].stiffness.full())).as<float>();
  };
  const int link = tree_->linkage.link_of_segment[point->segment];
  mount(0, link, 1 - point->along);
  // A link carries one other at most: its only child, or the joint that its children share.
  if (const auto next = std::ranges::find(links, link, &Link::parent); next != links.end())
    mount(1, next - links.begin(), point->along);
  return gauge;
}

}  // namespace bough
