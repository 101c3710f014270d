#pragma once

#include "sim/validation/validation.h"

namespace bough {

std::vector<ValidationCase> tree_cases();
std::vector<ValidationCase> storm_cases();

// Against beam theory, in beams.cpp.
Findings uniform_cantilever(const Trial& trial);
Findings tapered_cantilever(const Trial& trial);
Findings elastica(const Trial& trial);
Findings y_trees(const Trial& trial);
Findings greenhill_buckling(const Trial& trial);
Findings flexible_rod(const Trial& trial);

}  // namespace bough
