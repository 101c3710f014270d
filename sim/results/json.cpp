#include "sim/results/json.h"

#include <nlohmann/json.hpp>

namespace bough {

Json or_null(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

Json repairs_as_json(std::span<const Repair> repairs) {
  Json json = Json::array();
  for (const auto& [kind, count, description] : repairs)
    json.push_back({{"kind", kind}, {"count", count}, {"description", description}});
  return json;
}

std::string json_text(const Json& value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json vector_as_json(const Vec3& vector) { return {vector.x, vector.y, vector.z}; }

}  // namespace bough
