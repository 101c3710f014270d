#pragma once

#include <map>

#include "sim/dynamics/failures.h"
#include "sim/scene/scene.h"
#include "sim/step/exposure.h"

namespace bough {

// Wall time, in s. What a GPU does is counted where the host comes to wait for it.
struct Costs {
  double fluid = 0, trees = 0, coupling = 0, record = 0;
};

// The state of a scene, from the start of its spin-up. The scene must outlive it. Several ranks each hold a
// part, and make together every call that is not const.
class Simulation {
 public:
  // It may go on from where a simulation of a like scene has got to: one with the same segments and step, in
  // which the wind, the coupling, the wood or the leaves may differ.
  Simulation(const Scene& scene, Backend backend, std::optional<Observation> observation = {},
             const Simulation* earlier = nullptr, const Ranks& ranks = {});
  ~Simulation();
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  // Before the first step, for exposure().
  void measure_exposure();

  // Goes on by one step of the air, and by as many of the trees' steps as fit in it, but not past
  // `last_step`. The listener gets the frames on the way. It allocates nothing. Throws Divergence.
  void advance(std::int64_t last_step, const Listener& listener = {});
  // The same in parts, which leave the very same state: begin() plans it, and step_within() takes the trees
  // up to `until` and the air after them. It returns whether the interval is over.
  struct Interval {
    std::int64_t first, end;  // steps
  };
  Interval begin(std::int64_t last_step, const Listener& listener = {});
  bool step_within(const Interval& interval, std::int64_t until, const Listener& listener = {});
  // Gives the listener the frames up to the present that it has not had: the first, or a GPU's last.
  void flush(const Listener& listener);
  // Both, up to the scene's last frame.
  void run_to_end(const Listener& listener = {});

  // How many of the trees' steps the next advance() takes, unless `last_step` cuts it short.
  std::int64_t steps_ahead() const;
  // After flush().
  void save_and_load(State& state);

  // It holds until that segment's is set again.
  void set_pull(std::size_t stand, std::size_t copy, const Pull& pull);

  // Both are negative during the spin-up.
  std::int64_t step() const { return step_; }
  double time() const { return timing_.time_at(step_); }

  const Ranks& ranks() const { return trees_.ranks(); }
  const StandPartition& partition(std::size_t stand) const { return trees_.partition(stand); }
  // This rank's copies, by their local numbers.
  const StandDynamics& stand(std::size_t index) const { return trees_[index]; }
  // The copy must be this rank's.
  std::size_t local_of(std::size_t stand, std::size_t copy) const {
    return trees_.local_of(stand, copy).value();
  }
  // In the model's axes and lengths, with its fallen wood. It allocates.
  Pose pose(std::size_t stand, std::size_t copy) const;
  // Empty with no damage.
  const FailureLog& failures() const;
  // Null when the coupling is off.
  const Flow* flow() const { return tunnel_ ? &tunnel_->flow() : nullptr; }
  std::int64_t fluid_steps() const { return tunnel_ ? tunnel_->steps_taken() : 0; }
  // It must have been given an Observation.
  const Observer& observer() const { return *observer_; }
  // After measure_exposure() and flush().
  const ExposureMeter& exposure();
  const Costs& costs() const { return costs_; }

  // m/s in world axes, at any time within the last advance().
  void read_probes(double time, std::span<Vec3f> winds);
  // The same now, at any points (m) of the world within the solver's box. It allocates.
  std::vector<Vec3> wind_at(std::span<const Probe> points) const;

 private:
  std::unique_ptr<Observer> observer_of(Observation observation, std::int64_t first_step);
  // Calls body(Observer, Listener) for the frames' observer and for the meter's.
  template <class Body>
  void for_observers(const Listener& listener, const Body& body) const;
  std::int64_t next_look() const;
  void step_trees(std::int64_t last_step, const Listener& listener);
  void prepare_step();
  std::int64_t next_stop(std::int64_t last_step) const;
  void set_rope();
  void require_sound(Backend backend) const;
  StepLoad load_at(std::int64_t step) const;
  Vec3 carried() const { return tunnel_ ? tunnel_->carried() : Vec3{}; }
  void move_gusts_on();
  void read_field(std::int64_t step);
  void read_gusts(std::size_t stand, const BatchRange& range, bool is_first = false) const;

  const Experiment& experiment_;
  Stands stands_;
  const Timing& timing_;
  const Air& air_;
  const Rope& rope_;
  std::int64_t step_;
  std::int64_t gust_steps_, gust_step_;  // between readings of the gusts, and that which the later one is for
  Trees trees_;
  std::unique_ptr<Damage> damage_;
  AmbientWind ambient_;
  ProbeWind probes_;
  std::unique_ptr<Tunnel> tunnel_;
  std::unique_ptr<EmptyTunnel> empty_tunnel_;
  std::unique_ptr<Observer> observer_, meter_observer_;
  std::optional<ExposureMeter> meter_;
  Listener to_meter_;
  Costs costs_;
  mutable std::map<std::size_t, Kinematics> kinematics_;  // by stand, once it has been posed
};

// Refuses a grid or a forest that would not fit in the free memory, or a grid with too few layers for the
// ranks.
void require_memory(const Scene& scene, Backend backend, const Ranks& ranks = {});

}  // namespace bough
