#pragma once

#include "sim/motion/parameters.h"
#include "sim/record/hdf5_file.h"

namespace bough {

// One dataset for each.
void write_parameters(hdf5::File& file, const std::string& group, const Parameters& parameters);
// Empty if there is no such group.
Parameters read_parameters(const hdf5::File& file, const std::string& group);

}  // namespace bough
