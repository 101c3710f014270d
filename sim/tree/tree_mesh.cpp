#include "sim/tree/tree_mesh.h"

#include <algorithm>
#include <numeric>

namespace bough {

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
