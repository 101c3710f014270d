#pragma once

// The [[tree]] entries that are scattered, and so stand nowhere by themselves.

#include "sim/config/experiment.h"
#include "sim/import/maps/stem_map.h"

namespace bough {

// Names the scatters, fills in their trees, and moves those from `trees` to `stock`. Throws an InputError for
// a name that is not known.
void set_stock_aside(Experiment& experiment);

// With no land and no scatter, and one of each scattered tree standing clear of the rest: for what concerns
// the trees themselves, such as a fit or a bake.
Experiment in_the_open(Experiment experiment);

// From the names and codes in a stem map to trees.

// The built-in species that a name or a code stands for, or else one that can stand in for it.
struct SpeciesMeant {
  std::string species;  // empty if there is neither
  bool is_stand_in = false;
};
SpeciesMeant species_meant_by(const std::string& code);

// For a scatter that is given no trees: fills in the built-in species that its stem map names, with a
// stand-in for each code that is none of them. A map that cannot be read changes nothing.
void choose_species(ScatterSection& scatter);

// Gives each stem that names a species its tree. Throws an InputError that lists those with none.
void match_species(const ScatterSection& scatter, const std::vector<TreeSection>& stock,
                   std::vector<Stem>& stems, std::vector<std::string>& warnings);

}  // namespace bough
