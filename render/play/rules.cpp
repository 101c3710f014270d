#include "render/play/rules.h"

#include <fmt/core.h>

#include "sim/import/mesh/rulings.h"
#include "sim/tree/nearest.h"

namespace bough::render {
namespace {

std::string without_wildcards(std::string_view name) {
  std::string plain;
  for (const char letter : name) {
    if (std::string_view("*?[\\").find(letter) != std::string_view::npos) plain += '\\';
    plain += letter;
  }
  return plain;
}

// Whether a rule is for the selection, or for a piece within it.
bool is_overruled(const Frame& frame, const Selection& selection, const std::string& selector) {
  const MeshModel nothing;
  const std::optional<Vec3> place = Selector(selector, nothing).place();
  if (!place) return selector == selector_of(frame, selection);
  const auto point = nearest_point(frame, section_of(frame, selection.point.mesh).file, *place);
  return point && covers(frame, selection, point->mesh, point->triangle);
}

}  // namespace

std::vector<MeshId> meshes_in(const Frame& frame) {
  std::vector<MeshId> ids;
  for (std::size_t stand = 0; stand < singles_among(*frame.stands).size(); ++stand) {
    const auto& mesh = (*frame.stands)[stand].whole().mesh;
    if (mesh) ids.push_back({stand, false});
    if (mesh && mesh->origin.still) ids.push_back({stand, true});
  }
  return ids;
}

const TreeMesh& mesh_in(const Frame& frame, MeshId id) {
  const TreeMesh& plant = *(*frame.stands)[id.stand].whole().mesh;
  return id.is_still ? *plant.origin.still : plant;
}

const TreeSection& section_of(const Frame& frame, MeshId id) {
  const Stand& own = (*frame.stands)[id.stand];
  const Experiment& experiment = *frame.experiment;
  return own.is_scattered ? *std::ranges::find(experiment.stock, own.entry, &TreeSection::name)
                          : experiment.trees[id.stand];
}

std::string_view object_name(const TreeMesh& mesh, int element) {
  const int object = mesh.elements[element].object;
  return object < 0 || !mesh.origin.objects ? std::string_view() : (*mesh.origin.objects)[object];
}

std::string_view material_name(const TreeMesh& mesh, int triangle) {
  return mesh.surface.materials[mesh.surface.material_of_triangle[triangle]].name;
}

std::optional<MeshPoint> nearest_point(const Frame& frame, const std::filesystem::path& file,
                                       const Vec3& place) {
  std::optional<MeshPoint> nearest;
  double least = Bounds::far;
  for (const MeshId id : meshes_in(frame)) {
    if (section_of(frame, id).file != file) continue;
    const TreeMesh& mesh = mesh_in(frame, id);
    const Vec3 own = mesh.from_file(place);
    for (int triangle = 0; triangle < std::ssize(mesh.surface.triangles); ++triangle) {
      const double distance =
          nearest_on_triangle(mesh.surface, triangle, own).distance / mesh.placement.scale;
      if (distance >= least) continue;
      least = distance;
      nearest = {id, triangle, place};
    }
  }
  return nearest;
}

bool covers(const Frame& frame, const Selection& selection, MeshId id, int triangle) {
  const MeshPoint& point = selection.point;
  const TreeMesh& chosen = mesh_in(frame, point.mesh);
  const TreeMesh& mesh = mesh_in(frame, id);
  const int element = element_of(chosen, point.triangle);
  if (selection.scope == Scope::piece) return id == point.mesh && element_of(mesh, triangle) == element;
  if (id != point.mesh && section_of(frame, id).file != section_of(frame, point.mesh).file) return false;
  return selection.scope == Scope::object
             ? object_name(mesh, element_of(mesh, triangle)) == object_name(chosen, element)
             : material_name(mesh, triangle) == material_name(chosen, point.triangle);
}

std::string selector_of(const Frame& frame, const Selection& selection) {
  const auto& [id, triangle, place] = selection.point;
  const TreeMesh& mesh = mesh_in(frame, id);
  if (selection.scope == Scope::piece)
    return fmt::format("at:{:.4f} {:.4f} {:.4f}", place.x, place.y, place.z);
  return selection.scope == Scope::object
             ? "object:" + without_wildcards(object_name(mesh, element_of(mesh, triangle)))
             : "material:" + without_wildcards(material_name(mesh, triangle));
}

MeshRules with_kind(const Frame& frame, const Selection& selection, std::optional<ElementKind> kind) {
  MeshRules rules = section_of(frame, selection.point.mesh).reading.rules;
  for (const auto& [own, list] :
       {std::pair(ElementKind::wood, &rules.wood), std::pair(ElementKind::frond, &rules.frond),
        std::pair(ElementKind::leaf, &rules.leaf), std::pair(ElementKind::rigid, &rules.rigid)}) {
    std::erase_if(*list,
                  [&](const std::string& selector) { return is_overruled(frame, selection, selector); });
    if (own == kind) list->push_back(selector_of(frame, selection));
  }
  return rules;
}

MeshRules with_parent(const Frame& frame, const Selection& selection,
                      const std::optional<std::string>& parent) {
  MeshRules rules = section_of(frame, selection.point.mesh).reading.rules;
  std::erase_if(rules.parents, [&](const auto& rule) { return is_overruled(frame, selection, rule.first); });
  if (parent) rules.parents[selector_of(frame, selection)] = *parent;
  return rules;
}

MeshRules rules_of(const Experiment& experiment, const std::filesystem::path& file) {
  for (const std::vector<TreeSection>* sections : {&experiment.trees, &experiment.stock}) {
    const auto found = std::ranges::find(*sections, file, &TreeSection::file);
    if (found != sections->end()) return found->reading.rules;
  }
  return {};
}

void set_rules(Experiment& experiment, const std::filesystem::path& file, const MeshRules& rules) {
  for (std::vector<TreeSection>* sections : {&experiment.trees, &experiment.stock}) {
    for (TreeSection& section : *sections) {
      if (section.file == file) section.reading.rules = rules;
    }
  }
  drop_fit(experiment);
}

}  // namespace bough::render
