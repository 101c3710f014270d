#pragma once

// Where a recording, a fit or a mode file came from. Its paths start from its own folder.

#include "core/checksum.h"
#include "core/hdf5_file.h"
#include "sim/config/experiment.h"

namespace bough {

// Says which Bough, experiment and inputs.
hdf5::File with_origin(hdf5::File file, const Experiment& experiment, std::span<const InputFile> inputs);

std::filesystem::path folder_of(const hdf5::File& file);
// These give full paths.
std::vector<InputFile> recorded_inputs(const hdf5::File& file);
Experiment recorded_experiment(const hdf5::File& file);

}  // namespace bough
