#pragma once

#include "sim/import/trees/mat_file.h"

namespace bough {

// As read_mat_file, for version 7.3, which is HDF5. matio cannot read those that Python writes.
std::vector<MatScope> read_hdf5_mat_file(const TreeSource& source, const MatFilter& wanted,
                                         std::vector<std::string>& names);

}  // namespace bough
