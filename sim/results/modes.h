#pragma once

#include "sim/results/json.h"
#include "sim/scene/scene.h"
#include "sim/tree/modes.h"

namespace bough {

inline constexpr int usual_mode_count = 10;
void require_mode_count(int count);

// For each stand. A count of zero stands for the usual one. Throws an InputError if there are no trees.
std::vector<std::vector<Mode>> modes_of(const Scene& scene, int count, std::vector<std::string>& warnings);
// The segment.
int moving_most(const Mode& mode);
Json modes_as_json(Stands stands, std::span<const std::vector<Mode>> modes);

}  // namespace bough
