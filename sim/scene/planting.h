#pragma once

#include "sim/scene/scattering.h"
#include "sim/scene/scene.h"

namespace bough {

// The first three lists have an entry for each tree.
struct Planting {
  std::vector<TreeSection> sections;  // with every default worked out
  std::vector<Stand> stands;
  std::vector<TreeOrigin> origins;
  std::vector<InputFile> inputs;
  std::vector<std::string> warnings;
};

// Reads or grows the trees of some of an experiment's sections, and stands each in its place with its wood
// and leaves.
Planting plant_trees(const Experiment& experiment, const std::vector<TreeSection>& sections,
                     const Landscape& land);

// The points of each of the scene's scatters, once its terrain is laid. Trees are made only if a stem map
// needs their sizes.
std::vector<Scattered> scatter_over(Scene& scene);

// Scatters, and plants the scene's forest at those points.
void plant_forest(Scene& scene);

}  // namespace bough
