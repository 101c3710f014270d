#pragma once

#include "core/hdf5_file.h"
#include "sim/models/parameters.h"

namespace bough {

// One dataset for each.
void write_parameters(hdf5::File& file, const std::string& group, const Parameters& parameters);
// Empty if there is no such group.
Parameters read_parameters(const hdf5::File& file, const std::string& group);

}  // namespace bough
