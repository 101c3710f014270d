#pragma once

#include <string>
#include <vector>

#include "sim/import/trees/tree_format.h"

namespace bough {

// Warnings about a file that contradicts itself, or whose skeleton is unlike a tree in metres with z up.
std::vector<std::string> doubts_about(const ListedTree& listed, const Skeleton& skeleton);

}  // namespace bough
