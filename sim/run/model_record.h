#pragma once

#include "core/hdf5_file.h"
#include "core/ranks.h"
#include "sim/scene/scene.h"

namespace bough {

// Plays a scene's cheap models over its finished recording, and adds their parameters and motion to it. Each
// of several ranks plays some of the copies.
void record_models(const Scene& scene, const Ranks& ranks, hdf5::File& file, std::size_t chunk_frames);
// For the other ranks, while the first does that.
void help_record_models(const Scene& scene, const Ranks& ranks);

}  // namespace bough
