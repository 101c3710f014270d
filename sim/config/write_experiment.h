#pragma once

#include "sim/config/experiment.h"

namespace bough {

// TOML with every key that has a value. It reads back to the same experiment, bit for bit, from any folder.
std::string experiment_as_toml(Experiment experiment);

// Markdown that lists every key with its default, unit, range and meaning.
std::string key_reference();

}  // namespace bough
