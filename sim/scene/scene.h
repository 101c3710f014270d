#pragma once

#include "core/checksum.h"
#include "sim/dynamics/stand_dynamics.h"
#include "sim/scene/air.h"
#include "sim/scene/land.h"
#include "sim/scene/tree_loader.h"

namespace bough {

struct Fit;

// Time is counted in the trees' steps, and is zero where the spin-up ends.
struct Timing {
  double dt = 0;  // s
  std::int64_t spin_up_steps = 0;
  std::int64_t frames = 0, last_step = 0;  // the first at or past run.duration

  double time_at(std::int64_t step) const { return static_cast<double>(step) * dt; }
  // From 0 where the spin-up starts to 1 at the last step.
  double progress_at(std::int64_t step) const {
    return time_at(step + spin_up_steps) / time_at(last_step + spin_up_steps);
  }
};

// Pulls trees through the spin-up, and then lets go.
struct Rope {
  struct Knot {
    std::size_t stand, copy;
    Pull pull;
  };
  std::vector<Knot> knots;
  std::int64_t last_step = 0;
};

// An experiment made ready to run: checked, with every default worked out. It never changes. Only what
// assembles or steps one takes it whole.
struct Scene {
  Experiment experiment;
  std::vector<Stand> stands;        // first one for each of experiment.trees, and then the scattered
  std::vector<TreeOrigin> origins;  // one for each of those
  Landscape land;
  Air air;
  Timing timing;
  Rope rope;
  std::shared_ptr<const Fit> fit;  // from compare.fit, once settle_models() has read it
  std::vector<InputFile> inputs;
  std::vector<std::string> warnings;

  std::int64_t cells() const { return air.flow ? air.flow->grid.cells.count() : 0; }
  std::size_t segments() const { return segment_count(stands); }
};

// Its land and all that grows there, with no timing or air. Throws an InputError for anything that would keep
// the experiment from running, as the next three do.
Scene make_planted(Experiment experiment);

// The same in_the_open(), for what concerns the trees alone.
Scene make_trees_alone(Experiment experiment);

// Gives such a scene its timing and its air. It can then be simulated.
Scene with_weather(Scene scene);

// The land and the trees of a scene, in another experiment's weather.
Scene in_weather_of(const Scene& planted, Experiment experiment);

// Throws an InputError if one stem stands inside another.
void require_stems_apart(const Scene& scene);

// The same scene in other gusts.
Scene with_seed(Scene scene, std::uint64_t seed);

// Its own, after its trees' repairs.
std::vector<std::string> warnings_of(const Scene& scene);

}  // namespace bough
