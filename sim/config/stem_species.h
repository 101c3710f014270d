#pragma once

// From the names and codes in a stem map to trees.

#include "sim/config/experiment.h"
#include "sim/import/maps/stem_map.h"

namespace bough {

// For a scatter that is given no trees: fills in the built-in species that its stem map names, with a
// stand-in for each code that is none of them. A map that cannot be read changes nothing.
void choose_species(ScatterSection& scatter);

// Gives each stem that names a species its tree. Throws an InputError that lists those with none.
void match_species(const ScatterSection& scatter, const std::vector<TreeSection>& stock,
                   std::vector<Stem>& stems, std::vector<std::string>& warnings);

}  // namespace bough
