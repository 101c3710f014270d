// join_stems: which stems are one plant.

#include <algorithm>
#include <map>

#include "core/words.h"
#include "sim/import/mesh/disjoint_sets.h"
#include "sim/import/mesh/structure.h"
#include "sim/tree/wood_index.h"

namespace bough {
namespace {

struct Stem {
  int cylinder = 0;
  Vec3 foot;
  double length = 0, half_width = 0;  // m
  bool spreads = false;               // it is broad, or arches: no blade of grass, and no trunk

  double reach() const { return half_width + (spreads ? 0.1 * length : 0); }
};

bool is_called_grass(std::string_view name) {
  constexpr auto grass_words = std::to_array<std::string_view>({"grass", "grasses", "blade", "blades"});
  const Words words = words_of(name);
  return std::ranges::find_first_of(words, grass_words) != words.end();
}

std::vector<Stem> stems_of(const MeshModel& model, const Structure& structure) {
  std::vector<double> area(structure.parts.size());
  for (std::size_t n = 0; n < structure.cylinders.size(); ++n)
    area[structure.part_of_cylinder[n]] += structure.cylinders[n].leaf_area;
  std::vector<Stem> stems;
  for (int n = 0; n < std::ssize(structure.cylinders); ++n) {
    const Cylinder& first = structure.cylinders[n];
    if (first.parent >= 0) continue;
    const int part = structure.part_of_cylinder[n];
    const MeshElement& element = structure.parts[part].element;
    const double length = norm(structure.cylinders[structure.parts[part].cylinder].end - first.start);
    const double width = element.kind == ElementKind::frond ? area[part] / length : 2 * first.radius;
    const bool is_broad = element.kind == ElementKind::frond && length < 4 * width;
    const bool is_grass = element.object >= 0 && is_called_grass(model.nodes[element.object].name);
    stems.push_back(
        {n, first.start, length, width / 2, !is_grass && (is_broad || element.direction.z < 0.7)});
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
  for (int n = 0; n < std::ssize(stems); ++n) {
    if (wish == Plants::one) sets.join(0, n);
    if (wish != Plants::found || !stems[n].spreads) continue;
    for (const WoodIndex::Hit& hit : near.within(stems[n].foot, stems[n].reach())) sets.join(n, hit.cylinder);
  }
  std::map<int, std::vector<Stem>> plants;
  for (int n = 0; n < std::ssize(stems); ++n) plants[sets.find(n)].push_back(stems[n]);
  return plants;
}

Cylinder common_foot(std::span<const Stem> stems, const Skeleton& cylinders) {
  Bounds feet;
  Cylinder foot{.stiffness_factor = rigid_stiffness_factor};
  double longest = 0;
  for (const Stem& stem : stems) {
    feet.include(stem.foot);
    foot.radius = max(foot.radius, cylinders[stem.cylinder].radius);
    longest = max(longest, stem.length);
  }
  foot.start = {feet.centre().x, feet.centre().y, feet.low.z};
  foot.end = foot.start + Vec3{0, 0, 0.01 * longest};
  foot.radius = max(foot.radius, 0.01 * longest);
  return foot;
}

}  // namespace

void join_stems(const MeshModel& model, Structure& structure) {
  std::map<int, std::vector<Stem>> plants = plants_of(stems_of(model, structure), model.rules.plants);
  std::erase_if(plants, [](const auto& plant) { return plant.second.size() < 2; });
  const auto added = static_cast<int>(plants.size());
  if (added == 0) return;

  Skeleton& cylinders = structure.cylinders;
  for (Cylinder& cylinder : cylinders) cylinder.parent += cylinder.parent < 0 ? 0 : added;
  for (Structure::Part& part : structure.parts) part.cylinder += added;
  for (auto& [carriers, weights] : structure.bindings) {
    for (int n = 0; n < Binding::most && weights[n] > 0; ++n) carriers[n] += added;
  }
  Skeleton feet;
  std::vector<int> parts;
  int joined = 0;
  for (const auto& [first, stems] : plants) {
    for (const Stem& stem : stems) cylinders[stem.cylinder].parent = static_cast<int>(feet.size());
    feet.push_back(common_foot(stems, cylinders));
    parts.push_back(structure.part_of_cylinder[stems.front().cylinder]);
    joined += static_cast<int>(stems.size());
  }
  cylinders.insert(cylinders.begin(), feet.begin(), feet.end());
  structure.part_of_cylinder.insert(structure.part_of_cylinder.begin(), parts.begin(), parts.end());
  std::vector<std::string>& bones = structure.bone_of_cylinder;
  if (!bones.empty()) bones.insert(bones.begin(), added, "foot");
  structure.report("joined_stems", joined, "took stems that rise from one foot for one plant");
}

}  // namespace bough
