#include "sim/tree/stem.h"

namespace bough {

std::vector<int> stem_segments(const Tree& tree) {
  std::vector<int> stem;
  for (int n = 0; n < std::ssize(tree.skeleton); ++n) {
    if (tree.branching.branch_of_segment[n] == 0) stem.push_back(n);
  }
  return stem;
}

std::optional<StemPoint> stem_at(const Tree& tree, double height) {
  for (const int segment : stem_segments(tree)) {
    const Cylinder& cylinder = tree.skeleton[segment];
    if (cylinder.end.z < height - 1e-9) continue;
    const double rise = cylinder.end.z - cylinder.start.z;
    return StemPoint{segment, rise > 0 ? clamp((height - cylinder.start.z) / rise, 0.0, 1.0) : 0};
  }
  return std::nullopt;
}

}  // namespace bough
