#include "sim/import/mesh/structure.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/text.h"
#include "sim/import/mesh/disjoint_sets.h"
#include "sim/tree/nearest.h"

namespace bough {

namespace {

MeshElement still_element(const Bounds& bounds, int node, KindFrom kind_from, ParentFrom still_from) {
  return {.kind = ElementKind::rigid,
          .pivot = bounds.centre(),
          .object = node,
          .kind_from = kind_from,
          .parent_from = still_from};
}

}  // namespace

int Structure::add_cylinder(const Cylinder& cylinder, std::optional<ElementKind> starts) {
  int part = cylinder.parent < 0 ? -1 : part_of_cylinder[cylinder.parent];
  if (starts) {
    parts.push_back({{part, part < 0 ? 0 : parts[part].element.level + 1, *starts, cylinder.start}});
    part = static_cast<int>(parts.size()) - 1;
  }
  parts[part].element.direction = normalized(cylinder.end - parts[part].element.pivot);
  parts[part].cylinder = static_cast<int>(cylinders.size());
  cylinders.push_back(cylinder);
  part_of_cylinder.push_back(part);
  return parts[part].cylinder;
}

int Structure::add_leaf(int cylinder, ElementKind kind, const Vec3& pivot, const Vec3& direction,
                        double area) {
  const int parent = part_of_cylinder[cylinder];
  parts.push_back({{parent, parts[parent].element.level + 1, kind, pivot, direction}, cylinder, area});
  return static_cast<int>(parts.size()) - 1;
}

void Structure::add_still(const SortedPiece& sorted) {
  still_of_vertex.resize(part_of_vertex.size(), -1);
  for (const auto& [vertex, point] : sorted.piece->vertices)
    still_of_vertex[vertex] = static_cast<int>(still.size());
  still.push_back(still_element(sorted.bounds, sorted.piece->node, sorted.reason, sorted.still_from));
}

void Structure::explain(int first_part, int object, KindFrom kind_from, ParentFrom parent_from) {
  for (int part = first_part; part < std::ssize(parts); ++part) {
    MeshElement& element = parts[part].element;
    element.object = object;
    element.kind_from =
        part > first_part && element.kind == ElementKind::crown ? KindFrom::swelling : kind_from;
    element.parent_from = part > first_part ? ParentFrom::weld : parent_from;
  }
}

void Structure::report(std::string_view kind, int count, std::string_view change) {
  if (count > 0)
    repairs.push_back({std::string(kind), count, fmt::format("{} ({} in the file)", change, count)});
}

TreeMesh still_mesh(const MeshModel& model, const Structure& structure) {
  TreeMesh mesh{.elements = structure.still};
  std::vector<int> kept;
  if (!structure.still.empty()) {
    const auto is_still = [&](int n) { return structure.still_of_vertex[model.surface.triangles[n].x] >= 0; };
    mesh.surface = model.surface.with_triangles(triangles_where(model.surface, is_still), kept);
    mesh.element_of_vertex = gathered(structure.still_of_vertex, kept);
  }
  const Surface& aside = model.aside.surface;
  for (const std::vector<int>& piece : pieces_of(model.aside)) {
    const int object = aside.object_of(piece.front());
    if (object < 0 || !is_drawn_still(model.surface.outline.objects[object])) continue;
    const auto node = std::ranges::find(model.nodes, object, &MeshNode::object);
    mesh.surface.append(aside.with_triangles(piece, kept));
    mesh.element_of_vertex.resize(mesh.surface.positions.size(), static_cast<int>(mesh.elements.size()));
    mesh.elements.push_back(
        still_element(bounds_of(aside, piece),
                      node == model.nodes.end() ? -1 : static_cast<int>(node - model.nodes.begin()),
                      KindFrom::file, ParentFrom::file));
  }
  mesh.surface.fill_normals();
  return mesh;
}

// join_stems: which stems are one plant.

namespace {

struct Stem {
  int cylinder = 0;
  Vec3 foot;
  double length = 0, half_width = 0;  // m
  bool spreads = false;               // it is broad, or arches: no blade of grass, and no trunk
  bool is_broad = false;
  bool is_raised = false;  // it grows from something still, such as a pot, well above the ground
  Bounds all;              // of what it carries

  double reach() const { return half_width + (spreads ? 0.1 * length : 0); }
};

std::vector<Stem> stems_of(const MeshModel& model, const Structure& structure) {
  std::vector<double> area(structure.parts.size());
  for (std::size_t n = 0; n < structure.cylinders.size(); ++n)
    area[structure.part_of_cylinder[n]] += structure.cylinders[n].leaf_area;
  std::vector<int> root_of_part;
  root_of_part.reserve(structure.parts.size());
  for (const Structure::Part& part : structure.parts)
    root_of_part.push_back(part.element.parent < 0 ? static_cast<int>(root_of_part.size())
                                                   : root_of_part[part.element.parent]);
  std::vector<Bounds> carried(structure.parts.size());
  Bounds still;
  for (int vertex = 0; vertex < model.surface.vertices(); ++vertex) {
    const int part = structure.part_of_vertex[vertex];
    (part < 0 ? still : carried[root_of_part[part]]).include(model.surface.positions[vertex]);
  }
  const Bounds mesh = bounds_of(model.surface.positions);
  const double step = 0.05 * mesh.size().z;
  std::vector<Stem> stems;
  for (int n = 0; n < std::ssize(structure.cylinders); ++n) {
    const Cylinder& first = structure.cylinders[n];
    if (first.parent >= 0) continue;
    const int part = structure.part_of_cylinder[n];
    const MeshElement& element = structure.parts[part].element;
    const double length = norm(structure.cylinders[structure.parts[part].cylinder].end - first.start);
    const double width = element.kind == ElementKind::frond ? area[part] / length : 2 * first.radius;
    const bool is_broad = element.kind == ElementKind::frond && length < 4 * width;
    const bool is_grass = element.object >= 0 &&
                          holds(words_of(model.nodes[element.object].name), "grass grasses blade blades");
    const bool is_raised = first.start.z > mesh.low.z + step &&
                           (element.parent_from == ParentFrom::rule || still.high.z > first.start.z - step);
    stems.push_back({n, first.start, length, width / 2, !is_grass && (is_broad || element.direction.z < 0.7),
                     !is_grass && is_broad, is_raised, carried[part]});
  }
  return stems;
}

// Each plant's stems.
std::map<int, std::vector<Stem>> plants_of(std::span<const Stem> stems, Plants wish) {
  DisjointSets sets(stems.size());
  Skeleton feet;
  feet.reserve(stems.size());
  for (const Stem& stem : stems) feet.push_back({-1, stem.foot, stem.foot, stem.reach()});
  const WoodIndex near(std::move(feet));
  // The cards of a bush need not meet at the ground, so long as they overlap above it.
  Skeleton balls;
  balls.reserve(stems.size());
  for (const Stem& stem : stems) {
    const bool counts = stem.is_broad && stem.all.size().x >= 0;
    const Vec3 middle = counts ? stem.all.centre() : stem.foot;
    balls.push_back({-1, middle, middle, counts ? 0.4 * stem.all.longest_side() : 0});
  }
  const WoodIndex overlapping(std::move(balls));
  const auto first_raised =
      static_cast<int>(std::ranges::find(stems, true, &Stem::is_raised) - stems.begin());
  for (int n = 0; n < std::ssize(stems); ++n) {
    if (wish == Plants::one) sets.join(0, n);
    if (wish != Plants::found) continue;
    if (stems[n].is_raised) sets.join(first_raised, n);
    if (!stems[n].spreads) continue;
    for (const WoodIndex::Hit& hit : near.within(stems[n].foot, stems[n].reach())) sets.join(n, hit.cylinder);
    for (const WoodIndex::Hit& hit : overlapping.within(overlapping[n].start, overlapping[n].radius)) {
      if (stems[n].is_broad && stems[hit.cylinder].is_broad) sets.join(n, hit.cylinder);
    }
  }
  std::map<int, std::vector<Stem>> plants;
  for (int n = 0; n < std::ssize(stems); ++n) plants[sets.find(n)].push_back(stems[n]);
  return plants;
}

Cylinder common_foot(std::span<const Stem> stems, const Skeleton& cylinders, double ground) {
  Bounds feet;
  Cylinder foot{.stiffness_factor = rigid_stiffness_factor};
  double longest = 0;
  for (const Stem& stem : stems) {
    feet.include(stem.foot);
    foot.radius = max(foot.radius, cylinders[stem.cylinder].radius);
    longest = max(longest, stem.length);
  }
  foot.start = {feet.centre().x, feet.centre().y,
                std::ranges::any_of(stems, &Stem::is_raised) ? ground : feet.low.z};
  foot.end = foot.start + Vec3{0, 0, 0.01 * longest};
  foot.radius = max(foot.radius, 0.01 * longest);
  return foot;
}

}  // namespace

void join_stems(const MeshModel& model, Structure& structure) {
  std::map<int, std::vector<Stem>> plants = plants_of(stems_of(model, structure), model.rules.plants);
  std::erase_if(plants,
                [](const auto& plant) { return plant.second.size() < 2 && !plant.second.front().is_raised; });
  const auto added = static_cast<int>(plants.size());
  if (added == 0) return;

  Skeleton& cylinders = structure.cylinders;
  for (Cylinder& cylinder : cylinders) cylinder.parent += cylinder.parent < 0 ? 0 : added;
  for (Structure::Part& part : structure.parts) part.cylinder += added;
  for (auto& [carriers, weights] : structure.bindings) {
    for (int n = 0; n < Binding::most && weights[n] > 0; ++n) carriers[n] += added;
  }
  const double ground = bounds_of(model.surface.positions).low.z;
  Skeleton feet;
  std::vector<int> parts;
  int joined = 0;
  for (const auto& [first, stems] : plants) {
    for (const Stem& stem : stems) cylinders[stem.cylinder].parent = static_cast<int>(feet.size());
    feet.push_back(common_foot(stems, cylinders, ground));
    parts.push_back(structure.part_of_cylinder[stems.front().cylinder]);
    joined += static_cast<int>(stems.size());
  }
  cylinders.insert(cylinders.begin(), feet.begin(), feet.end());
  structure.part_of_cylinder.insert(structure.part_of_cylinder.begin(), parts.begin(), parts.end());
  std::vector<std::string>& bones = structure.bone_of_cylinder;
  if (!bones.empty()) bones.insert(bones.begin(), added, "foot");
  structure.report("joined_stems", joined,
                   model.rules.plants == Plants::one ? "simulated all stems as one plant"
                                                     : "took stems that rise from one foot for one plant");
}

}  // namespace bough
