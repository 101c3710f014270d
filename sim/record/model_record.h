#pragma once

#include "sim/record/hdf5_file.h"
#include "sim/scene/scene.h"

namespace bough {

// Plays a scene's cheap models over one tree's finished recording, and adds their parameters and motion to
// it.
void record_models(hdf5::File& file, const Scene& scene, std::size_t tree, std::size_t chunk_frames);

}  // namespace bough
