#include "sim/tree/tree_mesh.h"

#include <algorithm>
#include <numeric>

namespace bough {

std::string_view name_of(ElementKind kind) {
  constexpr auto names = std::to_array<std::string_view>({"wood", "leaf", "crown", "frond", "rigid"});
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view words_for(KindFrom reason) {
  constexpr auto words = std::to_array<std::string_view>(
      {"", "the experiment says so", "its name or its material's says so", "the file says so",
       "it is a chain of bones", "it is a tube or a solid", "it is too thick to be wood", "it is a flat card",
       "it is a long card", "it is a card that stands on the ground", "it is a wide, level sheet"});
  return words.at(static_cast<std::size_t>(reason));
}

std::string_view words_for(ParentFrom reason) {
  constexpr auto words = std::to_array<std::string_view>(
      {"", "the experiment says what it hangs from", "the file says what it hangs from",
       "the rig says what it hangs from", "it stands on the ground", "it is welded to its parent",
       "it touches its parent", "it touches nothing, and hangs from what is nearest", "it reaches the ground",
       "the experiment hangs something from it", "there is no wood to bear it",
       "it rests on something still"});
  return words.at(static_cast<std::size_t>(reason));
}

void Binding::add(int carrier, float weight) {
  if (weight <= 0) return;
  int slot = 0;
  while (slot < most - 1 && weights[slot] > 0 && carriers[slot] != carrier) ++slot;
  if (carriers[slot] == carrier) weight += weights[slot];
  if (weight <= weights[slot]) return;
  for (; slot > 0 && weights[slot - 1] < weight; --slot) {
    carriers[slot] = carriers[slot - 1];
    weights[slot] = weights[slot - 1];
  }
  carriers[slot] = carrier;
  weights[slot] = weight;
}

void Binding::normalise() {
  if (empty()) return;
  const float sum = std::reduce(weights.begin(), weights.end());
  for (float& weight : weights) weight /= sum;
}

int TreeMesh::count(ElementKind kind) const {
  return static_cast<int>(std::ranges::count(elements, kind, &MeshElement::kind));
}

std::vector<int> TreeMesh::elements_per_level() const {
  std::vector<int> counts;
  for (const MeshElement& element : elements) {
    if (element.level == std::ssize(counts)) counts.push_back(0);
    ++counts[element.level];
  }
  return counts;
}

Vec3 TreeMesh::from_file(const Vec3& place) const {
  const Vec3 arm = place - placement.base;
  return placement.scale * Yaw<double>::by(placement.yaw)({widening * arm.x, widening * arm.y, arm.z});
}

Vec3 TreeMesh::in_file(const Vec3& point) const {
  return placement.base +
         Yaw<double>::by(-placement.yaw)({point.x / widening, point.y / widening, point.z}) / placement.scale;
}

}  // namespace bough
