#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/import/tree_format.h"

namespace bough {

// Warnings about a file that contradicts itself, or whose skeleton is unlike a tree in metres with z up.
std::vector<std::string> doubts_about(std::span<const CylinderRecord> records, const Skeleton& skeleton);

}  // namespace bough
