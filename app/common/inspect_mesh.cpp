#include "app/common/inspect_mesh.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "sim/tree/tree_mesh.h"

namespace bough::app {
namespace {

std::string_view name_of(UpAxis up) { return up_axis_names()[static_cast<std::size_t>(up)]; }

// An FBX file may have any unit at all.
std::string describe_unit(double metres) {
  const std::string_view name = name_of_unit(metres);
  return std::abs(metres_in(name).value() / metres - 1) < 1e-4 ? std::string(name)
                                                               : fmt::format("units of {:g} m", metres);
}

std::vector<std::string> material_names(const Surface& surface) {
  std::vector<std::string> names;
  names.reserve(surface.materials.size());
  for (const Material& material : surface.materials)
    names.push_back(material.name.empty() ? "unnamed" : material.name);
  return names;
}

template <class Item>
std::string first_few(const std::vector<Item>& items) {
  constexpr std::size_t most = 8;
  return fmt::format("{}{}", fmt::join(std::span(items).first(std::min(items.size(), most)), ", "),
                     items.size() > most ? ", ..." : "");
}

}  // namespace

void add_mesh_facts(const Tree& tree, Json& facts) {
  if (!tree.mesh) return;
  const TreeMesh& mesh = *tree.mesh;
  facts["mesh"] = {{"vertices", mesh.surface.vertices()},
                   {"triangles", mesh.surface.triangles.size()},
                   {"uv_sets", mesh.surface.uv_sets.size()},
                   {"colour_sets", mesh.surface.colour_sets.size()},
                   {"materials", material_names(mesh.surface)},
                   {"elements", mesh.elements.size()},
                   {"elements_per_level", mesh.elements_per_level()},
                   {"leaf_cards", mesh.count(ElementKind::leaf)},
                   {"bones", mesh.origin.bones},
                   {"unit", mesh.origin.unit},
                   {"up_axis", name_of(mesh.origin.up)}};
}

void add_mesh_rows(const Tree& tree, Rows& rows) {
  if (!tree.mesh) return;
  const TreeMesh& mesh = *tree.mesh;
  const Surface& surface = mesh.surface;
  const std::vector<std::string>& bones = mesh.origin.bones;
  rows.push_back(
      {"read in", fmt::format("{}, with {} up", describe_unit(mesh.origin.unit), name_of(mesh.origin.up))});
  rows.push_back(
      {"mesh", fmt::format("{} vertices, {} triangles; UV sets: {}, colour sets: {}", surface.vertices(),
                           surface.triangles.size(), surface.uv_sets.size(), surface.colour_sets.size())});
  rows.push_back({"materials", first_few(material_names(surface))});
  rows.push_back({"elements", fmt::format("{}; by level {}", mesh.elements.size(),
                                          first_few(mesh.elements_per_level()))});
  rows.push_back({"leaf cards", fmt::to_string(mesh.count(ElementKind::leaf))});
  rows.push_back({"bones", bones.empty() ? "none; the skeleton follows the mesh's shape"
                                         : fmt::format("{}: {}", bones.size(), first_few(bones))});
}

}  // namespace bough::app
