#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>

#include "core/vec3.h"
#include "sim/scene/tree_loader.h"

namespace bough {

using Json = nlohmann::ordered_json;

Json or_null(const std::optional<double>& value);
Json vector_as_json(const Vec3& vector);
Json repairs_as_json(std::span<const Repair> repairs);
std::string json_text(const Json& value);

}  // namespace bough
