#pragma once

#include "core/state.h"
#include "sim/dynamics/damping.h"
#include "sim/dynamics/observing_kernels.h"
#include "sim/tree/stand.h"
#include "sim/tree/tree.h"

namespace bough {

struct Pull {
  int segment = 0;
  Vec3 force;        // N in the world's axes
  double along = 1;  // from 0 at its start to 1 at its end

  Pull times(double factor) const { return {segment, factor * force, along}; }
};

// `carried_lever` is the link's, of Linkage::carried_levers().
LinkConstants link_constants(const Tree& tree, const Link& link, const Vec3& carried_lever,
                             double air_density);

// The memory that a step needs only while it runs, for each of the CPU's threads. Stands may share it.
struct Workspace {
  int workers = cpu::thread_count();
  std::size_t bytes_each = 0;
  Buffer<std::byte> memory;
};

struct DynamicsSettings {
  double dt = 0;                   // s
  double air_density = 1.225;      // kg/m^3
  std::optional<Damping> damping;  // by default the wood's
  bool in_own_time = false;        // each copy's step is dt times its scale
  Backend backend = Backend::cpu;
  std::shared_ptr<Workspace> workspace;

  bool watches_strength = false;
  Anchorage anchorage;
  std::vector<int> nodes;  // the segments whose far ends others may push
  // The copies that it takes, if other ranks have the rest. They are whole batches, and are counted from
  // zero.
  std::optional<Portion> own_copies;
  bool batches_singly = false;  // on the CPU, as if each copy were the only one
};

// A segment's greatest stresses at its start, weight included, over its wood's strengths. It breaks at one.
struct StressRatios {
  float bend = 0, twist = 0;

  float largest() const { return max(bend, twist); }
};

// What is to be known of every copy before each is looked at.
struct Condition {
  bool is_overloaded = false, has_given_way = false, is_torn_out = false;
};

// A segment in motion, in the world's axes.
struct SegmentMotion {
  Vec3 velocity, momentum;  // m/s of its centre, and kg m^2/s about that
  Vec3 wind;                // m/s
};

// The motion of a tree's copies, from rest. A step costs O(links) for each, and allocates nothing.
class StandDynamics {
 public:
  // The tree must outlive it.
  StandDynamics(const Tree& tree, std::span<const Placement> copies, const DynamicsSettings& settings);
  // One copy, at the origin.
  StandDynamics(const Tree& tree, const DynamicsSettings& settings);

  static Schedule schedule_for(const Tree& tree, std::size_t copies, Backend backend, bool batches_singly);

  const Tree& tree() const { return *tree_; }
  const std::vector<Placement>& copies() const { return copies_; }
  // m in the world, from which the Sitings count.
  const Vec3& origin() const { return origin_; }
  Backend backend() const { return backend_; }
  int batches() const { return static_cast<int>(copy_rows_.size()); }
  BatchRange all_batches() const { return {backend_, 0, batches()}; }
  StandView view(const BatchRange& range) const;

  // Two winds (m/s) for each segment's centre, in the world's axes, of which a StepLoad takes a share. This
  // and the next are for the CPU only.
  void set_wind(std::size_t copy, std::span<const Vec3f> earlier, std::span<const Vec3f> later);
  void set_uniform_wind(const Vec3& wind);
  // It holds until that segment's is set again.
  void set_pull(std::size_t copy, const Pull& pull);
  // Goes on from where a stand of the same segments and copies has got to, whatever its wood and leaves.
  void take_motion_of(const StandDynamics& other);
  void save_and_load(State& state) {
    state.parts(copy_rows_, joint_rows_, segment_rows_, damage_rows_, node_motions_, node_forces_);
  }

  // Up to StepStand::most_steps.
  void step(const BatchRange& range, std::span<const StepLoad> loads) const;
  void step(int steps = 1) const;

  // Whether none of its steps has broken down, and the same for all by throwing Divergence.
  bool is_sound(std::size_t copy) const;
  void require_sound() const;
  void require_sound(std::size_t copy, float square_turn) const;

  // rad in the model's axes, a rotation vector for each link.
  void joint_angles(std::size_t copy, std::span<Vec3f> angles) const;
  // In the model's axes and lengths. It allocates.
  Pose pose(std::size_t copy = 0) const;
  // These are in the world's.
  Vec3 drag(std::size_t copy = 0) const;         // N
  Vec3 base_moment(std::size_t copy = 0) const;  // N m on the ground, less that of the weight at rest
  Vec3f root_tilt(std::size_t copy) const;       // rad in the model's axes
  // For each segment: over all the steps that count, and since the last call. That needs watches_strength.
  std::vector<StressRatios> peak_stress_ratios(std::size_t copy = 0) const;
  std::vector<StressRatios> take_recent_stress_ratios(std::size_t copy);

  // For each copy. Throws Divergence.
  void read_conditions(std::span<Condition> conditions) const;
  // `load` is that of the last step.
  std::vector<SegmentMotion> segment_motions(std::size_t copy, const StepLoad& load) const;
  // Takes away the segments that are flagged, which must include all that any of them carries.
  void set_gone(std::size_t copy, const std::vector<bool>& is_gone);

  std::size_t node_count() const { return node_slots_.size(); }
  // In the world. They call take(copy, node, position, velocity), and force(copy, node), which gives the N
  // that hold until the next call.
  template <class Take>
  void read_nodes(const Take& take) const;
  template <class Force>
  void push_nodes(const Force& force);

  // One that the stem does not reach reads NaN.
  StrainGauge gauge_at(std::size_t copy, double height) const;
  Vec3f strain(std::size_t copy, const StrainGauge& gauge) const;
  // Given all but the stand and its root.
  void observe(const BatchRange& range, ObserveStand kernel) const;
  // From such a kernel's `mean_pose`.
  Pose pose_in(std::span<const Lanes<SegmentPose>> rows, std::size_t copy) const;

 private:
  // A copy's batch, and its first lane there.
  Slot slot_of(std::size_t copy) const;
  CopyRow copy_row(int batch) const { return copy_rows_.read(batch, 1, copy_rows_on_host_).front(); }
  std::span<const Extremes> read_extremes() const;
  StressRatios ratios_of(std::size_t copy, std::size_t segment, const SquareMoments& moments) const;
  void lay_out_links(double air_density);
  void lay_out_nodes(std::span<const int> nodes);
  void place_copies(const DynamicsSettings& settings);

  const Tree* tree_;
  std::vector<Placement> copies_;
  Vec3 origin_;
  Backend backend_;
  Schedule schedule_;
  std::vector<Slot> segment_slots_;
  LinkConstants root_;

  Buffer<int> part_starts_;
  Buffer<Schedule::Row> rows_;
  Buffer<Schedule::Join> starts_, forks_;
  Buffer<Schedule::Cell> cells_;
  Buffer<Slot> link_slots_, segment_slot_table_;
  Buffer<std::byte> links_;
  Buffer<CopyRow> copy_rows_;
  Buffer<JointRow> joint_rows_;
  Buffer<SegmentRow> segment_rows_;
  Buffer<Lanes<Tug>> tugs_;
  Buffer<std::byte> own_scratch_;  // for each batch, unless it has the workspace
  std::shared_ptr<Workspace> workspace_;
  mutable std::vector<CopyRow> copy_rows_on_host_;
  Buffer<Extremes> extremes_;
  mutable std::vector<Extremes> extremes_on_host_;

  bool watches_strength_;
  Anchorage anchorage_;
  Buffer<DamageRow> damage_rows_;
  std::vector<Slot> node_slots_;  // among the node rows
  int node_rows_ = 0;
  Buffer<int> node_row_of_;
  Buffer<Lanes<NodeMotion>> node_motions_;
  Buffer<Lanes<Vec3f>> node_forces_;
  mutable std::vector<Lanes<NodeMotion>> motions_on_host_;
  std::vector<Lanes<Vec3f>> forces_on_host_;
};

template <class Take>
void StandDynamics::read_nodes(const Take& take) const {
  const std::span<const Lanes<NodeMotion>> rows =
      node_motions_.read(0, node_motions_.size(), motions_on_host_);
  for (std::size_t copy = 0; copy < copies_.size(); ++copy) {
    const auto [batch, first] = slot_of(copy);
    const Placement& own = copies_[copy];
    for (std::size_t node = 0; node < node_slots_.size(); ++node) {
      const auto [row, lane] = node_slots_[node];
      const auto [position, velocity] = rows[std::size_t{1} * batch * node_rows_ + row].get(first + lane);
      take(copy, node, own.base + own.placed(position.as<double>()), own.axes * velocity.as<double>());
    }
  }
}

template <class Force>
void StandDynamics::push_nodes(const Force& force) {
  for (std::size_t copy = 0; copy < copies_.size(); ++copy) {
    const auto [batch, first] = slot_of(copy);
    const Placement& own = copies_[copy];
    for (std::size_t node = 0; node < node_slots_.size(); ++node) {
      const auto [row, lane] = node_slots_[node];
      const Vec3 in_model = force(copy, node) * own.axes / square(own.scale * own.girth);
      forces_on_host_[std::size_t{1} * batch * node_rows_ + row].set(first + lane, in_model.as<float>());
    }
  }
  node_forces_.upload(forces_on_host_);
}

}  // namespace bough
