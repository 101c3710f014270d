#pragma once

#include <functional>
#include <memory>

#include "sim/coupling/probe_wind.h"
#include "sim/coupling/tunnel.h"

namespace bough {

// Wall time, in s.
struct Costs {
  double fluid = 0, trees = 0, coupling = 0, record = 0;
};

// The state of a scene, from the start of its spin-up. The scene must outlive it.
class Simulation {
 public:
  Simulation(const Scene& scene, Backend backend);

  // Goes on by one step of the air, and by as many of the trees' steps as fit in it, but not past
  // `last_step`. It calls `after_tree_step` after each of those, and allocates nothing. Throws Divergence.
  void advance(std::int64_t last_step, const std::function<void()>& after_tree_step = {});

  // Both are negative during the spin-up.
  std::int64_t step() const { return step_; }
  double time() const { return scene_.timing.time_at(step_); }
  // The factor on the wind that the trees feel, which rises to one through the spin-up.
  double load_strength() const;

  const Scene& scene() const { return scene_; }
  const TreeDynamics& tree(std::size_t index) const { return trees_[index].dynamics(); }
  // Null when the coupling is off.
  const Tunnel* tunnel() const { return tunnel_.get(); }
  const Costs& costs() const { return costs_; }

  // m/s in world axes, at any time within the last advance().
  void read_probes(double time, std::span<Vec3f> winds);

 private:
  void step_trees();

  const Scene& scene_;
  std::int64_t step_;
  std::vector<SwayingTree> trees_;
  std::unique_ptr<Tunnel> tunnel_;
  ProbeWind probes_;
  Costs costs_;
};

}  // namespace bough
