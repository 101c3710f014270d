#pragma once

#include "core/state.h"
#include "sim/dynamics/damping.h"
#include "sim/dynamics/stand_kernels.h"
#include "sim/tree/stand.h"
#include "sim/tree/tree.h"

namespace bough {

struct Pull {
  int segment = 0;
  Vec3 force;        // N in the world's axes
  double along = 1;  // from 0 at its start to 1 at its end

  Pull times(double factor) const { return {segment, factor * force, along}; }
};

// The pull that would move a segment's far end by `reach` (m) along its own line, were the tree linear. It is
// held to what bends the wood by about a radian, however far the hand goes. A spring to the hand would have
// to be as soft as the lightest twig to be stable.
Pull pull_to_move(const Tree& tree, const Placement& copy, int segment, const Vec3& reach);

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
};

// The motion of a tree's copies, from rest. A step costs O(links) for each, and allocates nothing.
class StandDynamics {
 public:
  // The tree must outlive it. On a GPU each copy has one thread.
  StandDynamics(const Tree& tree, std::span<const Placement> copies, const DynamicsSettings& settings);
  // One copy, at the origin.
  StandDynamics(const Tree& tree, const DynamicsSettings& settings);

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
  void save_and_load(State& state) { state(copy_rows_, joint_rows_, segment_rows_); }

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
  // The greatest bending stress that each segment has had at its start, weight included, over the wood's
  // strength: it would have broken at one.
  std::vector<float> peak_stress_ratios(std::size_t copy = 0) const;

  // One that the stem does not reach reads NaN.
  StrainGauge gauge_at(std::size_t copy, double height) const;
  // Given all but the stand and its root.
  void observe(const BatchRange& range, ObserveStand kernel) const;
  // From such a kernel's `mean_pose`.
  Pose pose_in(std::span<const Lanes<SegmentPose>> rows, std::size_t copy) const;

 private:
  // A copy's batch, and its first lane there.
  Slot slot_of(std::size_t copy) const;
  void lay_out_links(double air_density);
  void place_copies(const DynamicsSettings& settings);

  const Tree* tree_;
  std::vector<Placement> copies_;
  Vec3 origin_;
  Backend backend_;
  Schedule schedule_;
  std::vector<Slot> segment_slots_;
  LinkConstants root_;

  Buffer<Schedule::Row> rows_;
  Buffer<Schedule::Join> starts_, forks_;
  Buffer<Slot> link_slots_, segment_slot_table_;
  Buffer<std::byte> links_;
  Buffer<CopyRow> copy_rows_;
  Buffer<JointRow> joint_rows_;
  Buffer<SegmentRow> segment_rows_;
  Buffer<Lanes<Tug>> tugs_;
  Buffer<std::byte> own_scratch_;  // for each batch, unless it has the workspace
  std::shared_ptr<Workspace> workspace_;
  mutable std::vector<CopyRow> copy_rows_on_host_;
};

// m^3: a bending moment over the stress at the surface. A stiffened cylinder is taken to be as much thicker
// as would explain its stiffness.
double section_modulus(const Cylinder& cylinder);

// Pa, at the surface of each segment's start, weight included. It is the stress that would hold a pose for
// ever, so it leaves out the part that damping adds while the tree moves.
class BendingStress {
 public:
  explicit BendingStress(const Tree& tree);
  float at(int segment, const Placement& copy, std::span<const Vec3f> joint_angles) const;

 private:
  struct Joint {
    int link;
    LinkConstants constants;
    float per_moment;  // 1/m^3
  };
  Vec3 gravity_;
  std::vector<Joint> joints_;
};

}  // namespace bough
