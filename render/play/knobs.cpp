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

void change_wood(const Scene& first, const Knobs& knobs, Experiment& experiment) {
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
    // A calibration would undo the change, so its result takes its place. The tree's moduli are over its
    // sway.
    section.measured_frequency.reset();
    section.wood.youngs_modulus = knobs.stiffness * section.sway * tree.wood.youngs_modulus;
    section.wood.shear_modulus = knobs.stiffness * section.sway * tree.wood.shear_modulus;
    if (knobs.damping_ratio != before.damping_ratio) section.wood.damping_ratio = knobs.damping_ratio;
    if (knobs.leaves == before.leaves) continue;
    section.leaf_area =
        knobs.leaves / square(width) *
        (before.leaves == 0 ? usual_leaf_area_index * crown_plan_area(tree.skeleton) : tree.foliage.area);
  }
}

// Trees that differ keep their own values, until that knob is turned.
void direct(const Knobs& before, const Knobs& knobs, TreeSection& section) {
  if (knobs.sway != before.sway) section.sway = knobs.sway;
  if (knobs.tempo != before.tempo) section.tempo = knobs.tempo;
  if (knobs.flutter_deg != before.flutter_deg) section.foliage.flutter_deg = knobs.flutter_deg;
  if (knobs.sway_by_level != before.sway_by_level)
    section.sway_by_level.assign(knobs.sway_by_level.begin(), knobs.sway_by_level.end());
}

template <class T>
void take_if_changed(T& written, const T& first, const T& now) {
  if (first != now) written = now;
}

void take_changes(TreeSection& written, const TreeSection& first, const TreeSection& now) {
  for (double Wood::* member : {&Wood::youngs_modulus, &Wood::shear_modulus, &Wood::damping_ratio})
    take_if_changed(written.wood.*member, first.wood.*member, now.wood.*member);
  take_if_changed(written.measured_frequency, first.measured_frequency, now.measured_frequency);
  take_if_changed(written.leaf_area, first.leaf_area, now.leaf_area);
  take_if_changed(written.sway, first.sway, now.sway);
  take_if_changed(written.sway_by_level, first.sway_by_level, now.sway_by_level);
  take_if_changed(written.tempo, first.tempo, now.tempo);
  take_if_changed(written.foliage.flutter_deg, first.foliage.flutter_deg, now.foliage.flutter_deg);
}

// An entry that stands for several plants follows the first of them.
void take_changes(std::vector<TreeSection>& written, std::span<const TreeSection> first,
                  std::span<const TreeSection> now) {
  for (TreeSection& section : written) {
    auto own = std::ranges::find(first, section.name, &TreeSection::name);
    if (own == first.end() || own->file != section.file)
      own = std::ranges::find(first, section.file, &TreeSection::file);
    if (own != first.end()) take_changes(section, *own, now[own - first.begin()]);
  }
}

}  // namespace

Knobs knobs_of(const Experiment& experiment, Stands stands) {
  const WindSection& wind = experiment.wind;
  Knobs knobs{.speed = wind.settings.speed,
              .heading_deg = wind.heading_deg,
              .turbulence_intensity = wind.settings.turbulence_intensity,
              .coupling = experiment.fluid.coupling,
              .damping_ratio = stands.empty() ? 0 : stands.front().tree.wood.damping_ratio,
              .leaves = are_bare(stands) ? 0.0 : 1.0};
  if (stands.empty()) return knobs;
  const TreeSection& tree = (experiment.trees.empty() ? experiment.stock : experiment.trees).front();
  knobs.sway = tree.sway;
  knobs.tempo = tree.tempo;
  knobs.flutter_deg = tree.foliage.flutter_deg;
  for (std::size_t n = 0; n < branch_levels && !tree.sway_by_level.empty(); ++n)
    knobs.sway_by_level[n] = tree.sway_by_level[min(n, tree.sway_by_level.size() - 1)];
  return knobs;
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
  const Knobs before = knobs_of(first.experiment, first.stands);
  if (knobs.has_same_trees(before)) return experiment;
  if (!knobs.has_same_wood(before)) change_wood(first, knobs, experiment);
  for (std::vector<TreeSection>* sections : {&experiment.trees, &experiment.stock}) {
    for (TreeSection& section : *sections) direct(before, knobs, section);
  }
  drop_fit(experiment);
  return experiment;
}

Experiment with_changes(Experiment written, const Experiment& first, const Experiment& now) {
  WindSection& wind = written.wind;
  const WindSettings& before = first.wind.settings;
  const WindSettings& after = now.wind.settings;
  wind.speed_is_given = wind.speed_is_given || before.speed != after.speed;
  wind.intensity_is_given =
      wind.intensity_is_given || before.turbulence_intensity != after.turbulence_intensity;
  take_if_changed(wind.settings.speed, before.speed, after.speed);
  take_if_changed(wind.settings.turbulence_intensity, before.turbulence_intensity,
                  after.turbulence_intensity);
  take_if_changed(wind.heading_deg, first.wind.heading_deg, now.wind.heading_deg);
  written.fluid.coupling_is_given =
      written.fluid.coupling_is_given || first.fluid.coupling != now.fluid.coupling;
  take_if_changed(written.fluid.coupling, first.fluid.coupling, now.fluid.coupling);
  take_changes(written.trees, first.trees, now.trees);
  // The files of a plot have their places only once they have been read.
  if (std::ranges::any_of(written.trees, [](const TreeSection& tree) { return tree.plot.has_value(); }))
    written.trees = now.trees;
  take_changes(written.stock, first.stock, now.stock);
  written.given = now.given;
  if (now.compare.fit.empty() && !written.compare.fit.empty()) drop_fit(written);
  return written;
}

void drop_fit(Experiment& experiment) {
  experiment.compare.fit.clear();
  std::erase(experiment.compare.models, modal_kind.name);
  if (experiment.view.model == modal_kind.name) experiment.view.model.clear();
}

}  // namespace bough::render
