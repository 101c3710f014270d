#pragma once

#include <span>

#include "sim/scene/scattering.h"

namespace bough {

// As CSV, which reads back as a stem map. `scattered` has one for each of the experiment's scatters.
void write_point_table(const std::filesystem::path& file, const Experiment& experiment,
                       std::span<const Scattered> scattered);

}  // namespace bough
