#pragma once

// Breaks, uproots and lets fall the trees of a simulation, and makes them touch. The stepper's kernels find
// the overloads and bear the results. What is rare or irregular is done here, on the host, between steps.
// Each of several ranks does it for its own trees, and for the wood that falls from them.

#include "sim/config/experiment.h"
#include "sim/dynamics/contact.h"
#include "sim/dynamics/debris.h"
#include "sim/scene/land.h"
#include "sim/step/trees.h"

namespace bough {

class Damage {
 public:
  // All that it is given must outlive it. `dt` is the trees' step, and it acts after `most_steps` of those or
  // fewer.
  Damage(const DamageSection& wanted, Stands stands, Trees& trees, const Landscape& land, double air_density,
         double dt, std::int64_t most_steps);

  // It must be updated at each multiple of this many steps.
  std::int64_t interval() const { return interval_; }
  // Takes the debris on to the next. `load` is that of the last step. Throws Divergence.
  void update(std::int64_t step, const StepLoad& load);

  // Every rank's has all the failures, but only the first's is sure to have the falls of other ranks' wood.
  const FailureLog& log() const { return log_; }
  // Corrects the displacements (m) of those `tips` of this rank's copies that have fallen by `time` (s).
  void move_fallen_tips(std::size_t stand, std::span<const int> tips, double time,
                        std::span<Vec3f> displacements) const;
  bool has_lost_wood(std::size_t stand) const { return has_lost_wood_[stand]; }

  // The trees must have taken the other's motion.
  void take_state_of(const Damage& other);
  void save_and_load(State& state);

 private:
  struct Falling {
    int failure;
    Debris debris;
  };
  // One tree's.
  struct Losses {
    int uprooting = -1;  // among the failures
    // These two are by segment, and are empty until it loses one.
    std::vector<int> failure;      // that took it, or -1
    std::vector<Vec3f> end;        // as a point of that failure's debris
    std::vector<Falling> falling;  // until each has come to rest

    int failure_of(int segment) const { return failure.empty() ? -1 : failure[segment]; }
    Debris* debris_of(int piece);
    std::vector<bool> gone() const;
  };
  struct Member {
    std::size_t stand, local;
  };

  std::size_t index_of(const Member& tree) const { return own_trees_[tree.stand].first + tree.local; }
  void shape_crowns();
  void find_failures(const Member& tree, double time);
  void add_failure(const Member& tree, int segment, Failure::Kind kind, bool is_by_twist, double time);
  void log_failures(double time, const StepLoad& load);
  void set_free(const Member& tree, std::span<const int> failures, double time, const StepLoad& load);
  void add_waypoint(const Falling& piece, double time);
  void step_debris(double end_time);
  template <class Visit>
  void for_fallen_nodes(const Visit& visit);
  void touch();

  DamageSection wanted_;
  Stands stands_;
  Trees& trees_;
  Surroundings surroundings_;
  double air_density_, dt_;
  std::int64_t interval_;
  std::vector<Portion> own_trees_;  // each stand's, in the lists of this rank's
  std::vector<Condition> conditions_;
  std::vector<Failure> new_failures_;
  std::vector<Waypoint> new_waypoints_;
  std::vector<Falling*> in_the_air_;

  FailureLog log_;
  std::vector<Losses> losses_;
  std::vector<bool> has_lost_wood_;  // each stand
  Contact contact_;                  // each tree has its base as a node, and then its crown's
};

}  // namespace bough
