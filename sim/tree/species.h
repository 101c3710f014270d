#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/tree/skeleton.h"

namespace bough {

// The presets in data/species, which are compiled into the program.
std::vector<std::string_view> species_names();

// A preset's TOML: [form] shapes the tree, and [tree] holds defaults for the keys of a [[tree]].
std::string_view species_preset(std::string_view name);

// A tree of a preset's form with its base at the origin, at the preset's own height unless one is given (m).
Skeleton grow_tree(std::string_view species, std::uint64_t seed, std::optional<double> height = {});

}  // namespace bough
