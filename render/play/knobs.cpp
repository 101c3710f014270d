#include "render/play/knobs.h"

#include <algorithm>

#include "sim/models/modal.h"
#include "sim/scene/scene.h"
#include "sim/tree/foliage.h"

namespace bough::render {
namespace {

bool are_bare(Stands stands) {
  return std::ranges::all_of(stands, [](const Stand& stand) { return stand.tree.foliage.area == 0; });
}

void change_trees(const Scene& first, const Knobs& knobs, Experiment& experiment) {
  constexpr double usual_leaf_area_index = 3;
  const Knobs before = knobs_of(first.experiment, first.stands);
  for (std::size_t n = 0; n < first.stands.size(); ++n) {
    const Stand& stand = first.stands[n];
    const Tree& tree = stand.whole();
    TreeSection& section = *std::ranges::find(stand.is_scattered ? experiment.stock : experiment.trees,
                                              stand.entry, &TreeSection::name);
    // Of a class of slenderness, over its entry's.
    const double width = stand.tree.name == stand.entry
                             ? 1
                             : tree.skeleton.front().radius / first.origins[n].cylinders.front().radius;
    // A calibration would undo the change, so its result takes its place.
    section.measured_frequency.reset();
    section.wood.youngs_modulus = knobs.stiffness * tree.wood.youngs_modulus;
    section.wood.shear_modulus = knobs.stiffness * tree.wood.shear_modulus;
    if (knobs.damping_ratio != before.damping_ratio) section.wood.damping_ratio = knobs.damping_ratio;
    if (knobs.leaves == before.leaves) continue;
    section.leaf_area =
        knobs.leaves / square(width) *
        (before.leaves == 0 ? usual_leaf_area_index * crown_plan_area(tree.skeleton) : tree.foliage.area);
  }
  experiment.compare.fit.clear();
  std::erase(experiment.compare.models, modal_kind.name);
}

}  // namespace

Knobs knobs_of(const Experiment& experiment, Stands stands) {
  const WindSection& wind = experiment.wind;
  return {.speed = wind.settings.speed,
          .heading_deg = wind.heading_deg,
          .turbulence_intensity = wind.settings.turbulence_intensity,
          .coupling = experiment.fluid.coupling,
          .damping_ratio = stands.empty() ? 0 : stands.front().tree.wood.damping_ratio,
          .leaves = are_bare(stands) ? 0.0 : 1.0};
}

Experiment with_knobs(const Scene& first, const FluidSection& fluid, const Knobs& knobs) {
  Experiment experiment = first.experiment;
  WindSection& wind = experiment.wind;
  wind.speed_is_given = wind.speed_is_given || knobs.speed != wind.settings.speed;
  wind.settings.speed = knobs.speed;
  wind.heading_deg = knobs.heading_deg;
  wind.settings.turbulence_intensity = knobs.turbulence_intensity;
  experiment.fluid = fluid;
  experiment.fluid.coupling = knobs.coupling;
  if (!knobs.has_same_trees(knobs_of(first.experiment, first.stands))) change_trees(first, knobs, experiment);
  return experiment;
}

}  // namespace bough::render
