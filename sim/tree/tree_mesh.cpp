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
       "it is a long card", "it is a card that stands on the ground"});
  return words.at(static_cast<std::size_t>(reason));
}

std::string_view words_for(ParentFrom reason) {
  constexpr auto words = std::to_array<std::string_view>(
      {"", "the experiment says what it hangs from", "the file says what it hangs from",
       "the rig says what it hangs from", "it stands on the ground", "it is welded to its parent",
       "it touches its parent", "it touches nothing, and hangs from what is nearest"});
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

}  // namespace bough
