#pragma once

#include "sim/config/experiment.h"
#include "sim/tree/stand.h"

namespace bough {
struct Scene;
}

namespace bough::render {

// What can be changed while a simulation runs.
struct Knobs {
  double speed = 0;  // m/s
  double heading_deg = 0;
  double turbulence_intensity = 0;
  Coupling coupling = Coupling::two_way;

  double stiffness = 1;  // times the moduli that the trees began with
  double damping_ratio = 0;
  double leaves = 1;  // times the area that they began with, or if all began bare, times a full crown's

  bool operator==(const Knobs&) const = default;
  bool has_same_trees(const Knobs& other) const {
    return stiffness == other.stiffness && damping_ratio == other.damping_ratio && leaves == other.leaves;
  }
};

// As a scene has them before any is turned.
Knobs knobs_of(const Experiment& experiment, Stands stands);

// The experiment of a first scene with other settings. Its box is as `fluid` gives it, since one that was
// fitted to the trees does not suit another heading. A fit is left out once the trees are not those it knew.
Experiment with_knobs(const Scene& first, const FluidSection& fluid, const Knobs& knobs);

}  // namespace bough::render
