#pragma once

// Breaks, uproots and lets fall the trees of a simulation, and makes them touch. The stepper's kernels find
// the overloads and bear the results. What is rare or irregular is done here, on the host, between steps.
// Every rank does all of that alike, from what the trees' own ranks tell it.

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

  const FailureLog& log() const { return log_; }
  // Corrects the displacements (m) of those of a stand's `tips` that have fallen by `time` (s).
  void move_fallen_tips(std::size_t stand, std::span<const int> tips, double time,
                        std::span<Vec3f> displacements) const;
  bool has_lost_wood(std::size_t stand) const { return has_lost_wood_[stand] != 0; }

  // The trees must have taken the other's motion.
  void take_state_of(const Damage& other);
  void save_and_load(State& state);

 private:
  // One tree's. The lists are by segment, and are empty until it loses one.
  struct Losses {
    int uprooting = -1;        // among the failures
    std::vector<int> failure;  // that took it, or -1
    std::vector<Vec3f> end;    // as a point of that failure's debris

    int failure_of(int segment) const { return failure.empty() ? -1 : failure[segment]; }
    std::vector<bool> gone() const;
    void save_and_load(State& state);
  };
  struct Member {
    std::size_t stand, copy;
  };
  struct Falling {
    int failure;
    Debris debris;
  };

  Losses& losses_of(const Member& tree) { return losses_[first_trees_[tree.stand] + tree.copy]; }
  // Gives every rank the list that read(StandDynamics, the copy there) makes on the tree's own.
  template <class Read>
  auto ask(const Member& tree, const Read& read);
  void shape_crowns();
  void inspect(const Member& tree, const Condition& condition, double time, const StepLoad& load);
  int log_failure(const Member& tree, int segment, Failure::Kind kind, bool is_by_twist, double time);
  void set_free(const Member& tree, std::span<const int> failures, double time, const StepLoad& load);
  void log_place(const Falling& piece, double time);
  Debris* debris_of(int failure);
  template <class Visit>
  void for_fallen_nodes(const Visit& visit);
  void touch();

  DamageSection wanted_;
  Stands stands_;
  Trees& trees_;
  Surroundings surroundings_;
  double air_density_, dt_;
  std::int64_t interval_;
  std::vector<std::size_t> first_trees_;  // of each stand
  std::vector<Condition> conditions_;
  std::vector<std::array<Vec3, 2>> node_motions_;  // of one stand: m and m/s

  FailureLog log_;
  std::vector<Losses> losses_;
  std::vector<int> has_lost_wood_;  // each stand
  std::vector<Falling> falling_;    // by failure, until each has come to rest
  Contact contact_;                 // each tree has its base as a node, and then its crown's
};

}  // namespace bough
