#pragma once

#include <filesystem>
#include <vector>

#include "sim/import/trees/tree_format.h"

namespace bough {

// Connects and cleans a file's cylinders into a valid skeleton, adding each kind of change to `repairs`.
// Sound cylinders keep their ends, radius and stiffness. What cannot be mended is an InputError.
Skeleton assemble(const std::filesystem::path& file, const ListedTree& listed, std::vector<Repair>& repairs);

}  // namespace bough
