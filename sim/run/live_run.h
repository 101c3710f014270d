#pragma once

#include <map>

#include "sim/step/simulation.h"

namespace bough {

// What is left empty stays as it is.
struct WindChange {
  std::optional<double> speed, heading_deg, turbulence_intensity;
};

// A simulation that a caller steps, blows on and pushes. Until one does either, it has the bits of `bough
// run`, wherever it is stopped. What throws an InputError changes nothing.
class LiveRun {
 public:
  // Is told the part that is done, between steps. It may throw to stop them.
  using Watcher = std::function<void(double)>;
  struct Snapshot;

  // It stands at the start of its spin-up.
  LiveRun(const Experiment& experiment, Backend backend);

  // The first, whose trees and land every later one has.
  const std::shared_ptr<const Scene>& planted() const { return planted_; }
  const std::shared_ptr<const Scene>& scene() const { return course_.scene; }
  Simulation& simulation() const { return *simulation_; }
  Backend backend() const { return course_.scene->air.field ? Backend::cpu : backend_; }

  // To the step nearest to the sum of all the times (s) given.
  void advance(double seconds, const Watcher& watcher);

  // The experiment's own wind, as it has been changed so far.
  void change_wind(const WindChange& change);
  // The wind at the reference height, in the world's axes. It is level before the first time and after the
  // last.
  void follow_wind(std::vector<double> times, std::vector<Vec3> velocities, double turbulence_intensity);
  // All that the trees feel, with no solver.
  void supply_wind(WindField field);
  // m/s. It is zero under the ground.
  std::vector<Vec3> wind_at(std::span<const Vec3> points) const;

  // It holds until that segment's is set again.
  void push(std::size_t stand, std::size_t copy, const Pull& pull);

  // Throws Divergence if it has broken down, until it is restored.
  void require_sound() const;
  std::shared_ptr<const Snapshot> save() const;
  void restore(const Snapshot& snapshot);

 private:
  // All that lasts from step to step, besides the simulation's own state.
  struct Course {
    std::shared_ptr<const Scene> scene;
    WindSection own_wind;
    std::optional<Simulation::Interval> interval;  // of the air, if the trees stand within one
    std::map<std::tuple<std::size_t, std::size_t, int>, Vec3> pushes;  // N, by stand, copy and segment
    double wanted_time = 0;                                            // s
    std::string divergence;
  };

  Scene scene_in(const WindSection& wind, Coupling coupling) const;
  void go_on_in(Scene scene, std::shared_ptr<const WindHistory> history);
  void set_pushes(double factor);

  FluidSection fluid_;  // as it was written
  Backend backend_;
  std::shared_ptr<const Scene> planted_;
  Course course_;
  std::unique_ptr<Simulation> simulation_;
};

}  // namespace bough
