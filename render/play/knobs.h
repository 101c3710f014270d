#pragma once

#include <array>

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

  // As the keys of a [[tree]].
  double sway = 1, tempo = 1, flutter_deg = 0;
  std::array<double, branch_levels> sway_by_level{1, 1, 1, 1};

  bool operator==(const Knobs&) const = default;
  bool has_same_wood(const Knobs& other) const {
    return stiffness == other.stiffness && damping_ratio == other.damping_ratio && leaves == other.leaves;
  }
  bool has_same_trees(const Knobs& other) const {
    return has_same_wood(other) && sway == other.sway && sway_by_level == other.sway_by_level &&
           tempo == other.tempo && flutter_deg == other.flutter_deg;
  }
};

// As a scene has them before any is turned.
Knobs knobs_of(const Experiment& experiment, Stands stands);

// The experiment of a first scene with other settings. Its box is as `fluid` gives it, since one that was
// fitted to the trees does not suit another heading. A fit is left out once the trees are not those it knew.
Experiment with_knobs(const Scene& first, const FluidSection& fluid, const Knobs& knobs);

// A scene settles an experiment's defaults, and gives each plant of a file an entry of its own; neither would
// outlast a new export of the mesh. So this is the experiment as it was `written`, with only what has been
// changed in it between the `first` scene and `now`.
Experiment with_changes(Experiment written, const Experiment& first, const Experiment& now);

// For trees that are no longer those that were fitted.
void drop_fit(Experiment& experiment);

}  // namespace bough::render
