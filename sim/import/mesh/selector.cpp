#include "sim/import/mesh/selector.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "core/error.h"
#include "core/text.h"

namespace bough {
namespace {

bool matches(std::string_view pattern, const std::string& name) {
  const std::string wanted = lower_case(pattern);
  const std::string own = lower_case(name);
  return !own.empty() && (wanted == own || fnmatch(wanted.c_str(), own.c_str(), 0) == 0);
}

Vec3 colour_in(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('#') ? 1 : 0);
  unsigned bits = 0;
  if (digits.size() != 6 || std::from_chars(digits.begin(), digits.end(), bits, 16).ptr != digits.end())
    throw InputError(fmt::format("{} is no colour. Write it as colour:#ff0000", in_quotes(text)));
  return Vector3<unsigned>{bits >> 16U, bits >> 8U & 255U, bits & 255U}.as<double>() / 255;
}

Vec3 place_in(std::string_view text) {
  Vec3 place;
  std::istringstream numbers{std::string(text)};
  if (!(numbers >> place.x >> place.y >> place.z) || !(numbers >> std::ws).eof())
    throw InputError(fmt::format("{} is no place. Write it as \"at:0.5 0 2\"", in_quotes(text)));
  return place;
}

// glTF holds colours linear, and other formats as they were painted.
bool looks_like(const Rgba& held, const Vec3& painted) {
  constexpr double tolerance = 0.12;
  return std::ranges::any_of(std::array{1.0, 1 / 2.2}, [&](double power) {
    const auto channel = [&](int n) { return std::pow(max<double>(held[n], 0), power); };
    return norm(Vec3{channel(0), channel(1), channel(2)} - painted) < tolerance;
  });
}

}  // namespace

Selector::Selector(std::string_view text, const MeshModel& model)
    : model_(model), takes_node_(model.nodes.size()), takes_material_(model.surface.materials.size()) {
  const std::string prefix = lower_case(text.substr(0, text.find(':') + 1));
  const bool is_object = prefix == "object:";
  const bool is_material = prefix == "material:";
  const std::string_view rest = trimmed(text.substr(prefix.size()));
  if (prefix == "colour:" || prefix == "color:") colour_ = colour_in(rest);
  if (prefix == "at:") place_ = place_in(rest);
  if (colour_ || place_) return;
  // Maya's own names have colons.
  const std::string_view name = is_object || is_material ? rest : trimmed(text);
  for (std::size_t n = 0; !is_material && n < takes_node_.size(); ++n) {
    const MeshNode& node = model.nodes[n];
    takes_node_[n] = matches(name, node.name);
  }
  std::vector<bool> is_filled(model.nodes.size());
  for (const int node : model.node_of_vertex) is_filled[node] = true;
  // A group stands for its members. An object with triangles stands for itself, since its children are often
  // its branches.
  for (std::size_t n = 0; n < takes_node_.size(); ++n) {
    const int parent = model.nodes[n].parent;
    if (parent >= 0 && takes_node_[parent] && !is_filled[parent]) takes_node_[n] = true;
  }
  for (std::size_t n = 0; !is_object && n < takes_material_.size(); ++n)
    takes_material_[n] = matches(name, model.surface.materials[n].name);
}

bool Selector::takes(int triangle) const {
  const Surface& surface = model_.surface;
  const auto [a, b, c] = surface.triangles[triangle];
  if (!colour_)
    return takes_node_[model_.node_of_vertex[a]] || takes_material_[surface.material_of_triangle[triangle]];
  return std::ranges::any_of(surface.colour_sets, [&](const std::vector<Rgba>& set) {
    const auto is_painted = [&](int vertex) { return looks_like(set[vertex], *colour_); };
    return std::ranges::count_if(std::array{a, b, c}, is_painted) > 1;
  });
}

}  // namespace bough
