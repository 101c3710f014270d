#pragma once

#include "sim/models/motion_model.h"

namespace bough {

// The physical motion, against which the cheap models are scored.
inline constexpr std::string_view reference_model = "rigid_body";

// The cheap models that an experiment can name.
std::span<const ModelKind* const> model_kinds();
// The reference first, and then those.
std::vector<std::string_view> model_names();

// Finds companions too. Null for any other name, the reference's included.
const ModelKind* find_model(std::string_view name);
// The cheap ones among the names, each followed by its companion.
std::vector<const ModelKind*> models_named(std::span<const std::string> names);

}  // namespace bough
