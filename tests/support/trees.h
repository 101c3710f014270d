#pragma once

#include <vector>

#include "sim/validation/tree_cases.h"

namespace bough::test {

// Forks of any number, gaps, and lengths and radii over a wide range.
Skeleton random_skeleton(std::uint64_t seed, int segments);

Tree leafy_tree(std::string_view species, double leaf_area);

}  // namespace bough::test
